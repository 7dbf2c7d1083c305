find_package(Catch2 REQUIRED)
include(Catch)

# Both kinds of test print SKIPPED when they leave something out. Only instructions that the processor lacks are always
# an excuse, and the tests that say so are listed as not run.
option(V2XAUTH_NO_SKIPS "Fail a test that skips anything" OFF)
if(V2XAUTH_NO_SKIPS)
  set(on_skip FAIL_REGULAR_EXPRESSION SKIPPED SKIP_REGULAR_EXPRESSION NOT_ON_THIS_PROCESSOR)
  set(required REQUIRED)
else()
  set(on_skip SKIP_REGULAR_EXPRESSION "SKIPPED:|NOT_ON_THIS_PROCESSOR|[^ 0-9][0-9]+ skipped(, [0-9]+ deselected)? in")
endif()

add_library(v2xauth_test_support OBJECT support/harness.cpp support/main.cpp)
target_link_libraries(v2xauth_test_support PUBLIC v2xauth_app v2xauth_traffic Catch2::Catch2
                                                  nlohmann_json::nlohmann_json)
target_compile_definitions(v2xauth_test_support PUBLIC V2XAUTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                       V2XAUTH_CATCH_VERSION=${Catch2_VERSION_MAJOR})
set_target_properties(v2xauth_test_support PROPERTIES UNITY_BUILD OFF)
# Catch2's macros take long to optimise, and the time goes in the product's own code.
target_compile_options(v2xauth_test_support PUBLIC -O0)

add_executable(v2xauth-allocation-test pipeline/allocation_test.cpp)
target_link_libraries(v2xauth-allocation-test PRIVATE v2xauth_test_support)
catch_discover_tests(v2xauth-allocation-test PROPERTIES LABELS unit ${on_skip})

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp *_probe.cpp)
list(FILTER unit_tests EXCLUDE REGEX allocation_test)
add_executable(v2xauth-tests ${unit_tests} pipeline/modelled_site.cpp support/crafted_signatures.cpp
                             support/published_signatures.cpp)
target_link_libraries(v2xauth-tests PRIVATE v2xauth_test_support)
# A test that has the product's templates is optimised, since the linker may give its copies to the product.
set(optimised -O2 ${arithmetic_options})
set_source_files_properties(
  crypto/arithmetic_test.cpp crypto/tiny_curve_test.cpp gpu/tiny_curve_test.cpp
  crypto/lanes/avx2_probe.cpp crypto/lanes/field_test.cpp crypto/lanes/ifma_probe.cpp
  crypto/lanes/meeting_points_test.cpp crypto/lanes/portable_probe.cpp PROPERTIES COMPILE_OPTIONS "${optimised}")
# The model's vectors are wider than the target's, but no function that takes one is called from another file.
set_source_files_properties(crypto/lanes/ifma_model_probe.cpp PROPERTIES COMPILE_OPTIONS "${optimised};-O1;-Wno-psabi")

set(end_to_end_environment V2XAUTH_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1)
if(TARGET v2xauth_ptx)
  # It has the driver's name, in a directory that only the tests put on the library path.
  add_library(stand_in_cuda SHARED gpu/stand_in_cuda.cpp)
  set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                                                 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in_cuda)
  target_include_directories(stand_in_cuda SYSTEM PRIVATE ${V2XAUTH_CUDA_INCLUDE})
  target_link_libraries(stand_in_cuda PRIVATE v2xauth_host_kernels)
  target_compile_definitions(v2xauth-tests PRIVATE V2XAUTH_STAND_IN_CUDA="$<TARGET_FILE:stand_in_cuda>")
  add_dependencies(v2xauth-tests stand_in_cuda v2xauth_ptx)
endif()

catch_discover_tests(v2xauth-tests PROPERTIES LABELS unit TIMEOUT 600 ${on_skip})

# The distribution's Python is the one that sees the distribution's packages.
find_program(V2XAUTH_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS end_to_end/*/test_*.py)
foreach(file IN LISTS end_to_end_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
  add_test(NAME end_to_end/${name} COMMAND ${V2XAUTH_PYTHON} -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(
    end_to_end/${name} PROPERTIES ENVIRONMENT "${end_to_end_environment}" TIMEOUT 900 ${on_skip})
endforeach()
# A daemon that is starved of the processor loses frames in the kernel.
set_tests_properties(end_to_end/daemon end_to_end/faults end_to_end/network end_to_end/reload end_to_end/scheme_daemon
                     end_to_end/send_daemon PROPERTIES RUN_SERIAL ON)
# The longest start first.
set_tests_properties(end_to_end/devices end_to_end/scheme_devices end_to_end/pip PROPERTIES COST 100)
set_tests_properties(end_to_end/devices end_to_end/ptx end_to_end/ptx_keyed end_to_end/scheme_devices
                     PROPERTIES LABELS emulated)

# The tests of faults preload it.
add_library(stepped_clock SHARED support/stepped_clock.cpp)
set_target_properties(stepped_clock PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(stepped_clock PRIVATE ${CMAKE_DL_LIBS})

find_program(V2XAUTH_VALGRIND valgrind ${required})
if(V2XAUTH_VALGRIND AND NOT V2XAUTH_SANITIZE)
  add_executable(v2xauth-constant-time crypto/constant_time.cpp)
  target_link_libraries(v2xauth-constant-time PRIVATE v2xauth_core v2xauth_gpu)
  # It counts the complaints itself.
  add_test(NAME crypto/constant_time COMMAND ${V2XAUTH_VALGRIND} --quiet --error-limit=no $<TARGET_FILE:v2xauth-constant-time>)
endif()

add_subdirectory(fuzz)
add_subdirectory(processors)

add_test(NAME gpu/machine_code COMMAND ${V2XAUTH_PYTHON} -m pytest -q -rsP -p no:cacheprovider
                                       ${CMAKE_CURRENT_SOURCE_DIR}/gpu/test_machine_code.py)
set_tests_properties(gpu/machine_code PROPERTIES ENVIRONMENT "${end_to_end_environment}" TIMEOUT 600 ${on_skip})
if(TARGET v2xauth_ptx)
  list(JOIN V2XAUTH_CUDA_ARCHITECTURES " " architectures)
  set_property(TEST gpu/machine_code APPEND PROPERTY ENVIRONMENT V2XAUTH_NVCC=${V2XAUTH_NVCC}
                                                     "V2XAUTH_CUDA_ARCHITECTURES=${architectures}")
endif()
