# In the order in which they include each other.
set(kernel_sources platform.h layout.h carry.h number.h curves.h field.h point.h ecdsa.h keyed_layout.h big.h sha2.h
                   rapid.h hmac.h dkema.h rsa.h cga.h)
list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/)

add_library(v2xauth_host_kernels STATIC drivers/host_kernels.cpp)
target_include_directories(v2xauth_host_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(v2xauth_host_kernels PUBLIC v2xauth_base)
target_compile_options(v2xauth_host_kernels PRIVATE ${arithmetic_options})
# The kernels of a family have the same parameters, and none uses them all.
target_compile_options(v2xauth_host_kernels PRIVATE -Wno-unused-parameter)

add_library(
  v2xauth_gpu STATIC
  device.cpp
  gpu_backend.cpp
  drivers/host_device.cpp
  keyed/known_answers.cpp
  keyed/sample_key.cpp
  keyed/searcher.cpp
  keyed/signing.cpp
  keyed/verifier.cpp
  keyed/workbench.cpp
  known_answers.cpp
  spot_checks.cpp)
set_target_properties(v2xauth_gpu PROPERTIES UNITY_BUILD ${V2XAUTH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(v2xauth_gpu PUBLIC v2xauth_jobs v2xauth_host_kernels ${CMAKE_DL_LIBS})

function(add_driver api source macro embedded_file include_directory)
  target_sources(v2xauth_gpu PRIVATE ${source} ${embedded_file})
  target_include_directories(v2xauth_gpu SYSTEM PRIVATE ${include_directory})
  target_compile_definitions(v2xauth_gpu PUBLIC V2XAUTH_WITH_${api})
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS "${macro}=\"${embedded_file}\""
                                                   OBJECT_DEPENDS ${embedded_file})
endfunction()

find_path(V2XAUTH_OPENCL_INCLUDE CL/cl.h)
if(V2XAUTH_OPENCL_INCLUDE)
  set(opencl_source ${CMAKE_CURRENT_BINARY_DIR}/kernels.cl)
  add_custom_command(
    OUTPUT ${opencl_source}
    COMMAND ${CMAKE_COMMAND} -E cat ${kernel_sources} > ${opencl_source}
    DEPENDS ${kernel_sources}
    VERBATIM)
  add_driver(OPENCL drivers/opencl_device.cpp V2XAUTH_OPENCL_SOURCE ${opencl_source} ${V2XAUTH_OPENCL_INCLUDE})
else()
  message(NOTICE "v2xauth: CL/cl.h was not found, so this build leaves OpenCL out")
endif()

# nvcc makes only a device image, which the driver loads at run time. Nothing links against CUDA.
list(GET V2XAUTH_CUDA_ARCHITECTURES 0 oldest)
# The PTX of the oldest architecture lets the driver serve any newer one.
set(targets -gencode=arch=compute_${oldest},code=compute_${oldest})
foreach(architecture IN LISTS V2XAUTH_CUDA_ARCHITECTURES)
  list(APPEND targets -gencode=arch=compute_${oldest},code=sm_${architecture})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/find_nvcc.cmake)
find_nvcc(why_no_cuda ${targets})
if(why_no_cuda)
  message(NOTICE "v2xauth: this build leaves CUDA out, because ${why_no_cuda}")
else()
  set(cuda_image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
  set(cuda_ptx ${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx)
  set(cuda_report ${CMAKE_CURRENT_BINARY_DIR}/kernels.report)
  set(keep_report ${PROJECT_SOURCE_DIR}/cmake/keep_report.cmake)
  set(compile ${V2XAUTH_NVCC} -I${PROJECT_SOURCE_DIR})
  if(V2XAUTH_WERROR)
    list(APPEND compile -Werror=all-warnings -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
  endif()
  add_custom_command(
    OUTPUT ${cuda_image} ${cuda_report}
    COMMAND ${CMAKE_COMMAND} -DREPORT=${cuda_report} -P ${keep_report} -- ${compile} ${cuda_ptx} --fatbin ${targets} -o ${cuda_image}
    DEPENDS ${cuda_ptx} ${keep_report}
    VERBATIM)
  add_custom_command(
    OUTPUT ${cuda_ptx}
    COMMAND ${compile} ${CMAKE_CURRENT_SOURCE_DIR}/drivers/kernels.cu --ptx -arch=compute_${oldest} -o ${cuda_ptx}
    DEPENDS ${kernel_sources} drivers/kernels.cu
    VERBATIM)
  add_custom_target(v2xauth_ptx DEPENDS ${cuda_ptx})
  add_dependencies(v2xauth_gpu v2xauth_ptx)
  add_driver(CUDA drivers/cuda_device.cpp V2XAUTH_CUDA_IMAGE ${cuda_image} ${V2XAUTH_CUDA_INCLUDE})
  message(STATUS "v2xauth: CUDA kernels for sm ${V2XAUTH_CUDA_ARCHITECTURES} and PTX, with ${V2XAUTH_NVCC}")
endif()
