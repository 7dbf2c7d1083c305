cmake_minimum_required(VERSION 3.22)
project(v2xauth VERSION 0.2.0 LANGUAGES CXX)

option(V2XAUTH_CUDA "Build the CUDA back end if nvcc is found" ON)
option(V2XAUTH_TESTS "Build the tests" ON)
option(V2XAUTH_WERROR "Treat warnings as errors" OFF)
option(V2XAUTH_UNITY "Compile several files as one, which shortens a full build and lengthens a small one" ON)
option(V2XAUTH_LIBFUZZER "Build v2xauth-fuzz with libFuzzer, which takes Clang" OFF)
option(V2XAUTH_GPU_CHECK_ONLY "Build only v2xauth-gpu-check, which needs no library" OFF)
option(V2XAUTH_LIBRARY_ONLY "Build only libv2xauth, which needs only OpenSSL and the headers of fmt" OFF)
set(V2XAUTH_CUDA_ARCHITECTURES 75 CACHE STRING "CUDA architectures, oldest first. PTX serves all newer ones.")
set(V2XAUTH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The verifier is linked into libv2xauth too, which exports only its C API.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
# g++ clears and copies a record with string instructions, which take longer to start than the C library takes to finish.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mmemset-strategy=libcall:-1:noalign -mmemcpy-strategy=libcall:-1:noalign)
endif()
if(V2XAUTH_WERROR)
  add_compile_options(-Werror)
endif()
if(V2XAUTH_SANITIZE)
  add_compile_options(-fsanitize=${V2XAUTH_SANITIZE} -fno-sanitize-recover=all -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS V2XAUTH_CHECK_BOUNDS)
  add_link_options(-fsanitize=${V2XAUTH_SANITIZE})
  # Checking every pointer to a temporary makes the inlined arithmetic several times slower to build and to run. Its
  # accesses to memory, its integers and its stated bounds are still checked.
  set(arithmetic_options -O1 -fno-sanitize-address-use-after-scope
                         -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr)
endif()

find_package(Threads REQUIRED)
if(NOT V2XAUTH_GPU_CHECK_ONLY)
  include(cmake/dependencies.cmake)
endif()

add_custom_target(check-includes ALL COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P
                                             ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake COMMENT "")

include(cmake/sources.cmake)
add_subdirectory(daemon/base)
add_subdirectory(daemon/crypto)
add_subdirectory(gpu)
if(NOT V2XAUTH_LIBRARY_ONLY)
  add_subdirectory(tools/gpu_check)
endif()
if(V2XAUTH_GPU_CHECK_ONLY)
  add_subdirectory(tests/processors EXCLUDE_FROM_ALL)
  return()
endif()

# The targets above choose for themselves, since the arithmetic is tuned file by file.
set(CMAKE_UNITY_BUILD ${V2XAUTH_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
# Nor would the arithmetic's branches tell a fuzzer anything.
if(V2XAUTH_LIBFUZZER)
  target_compile_options(v2xauth_base PRIVATE -fsanitize=fuzzer-no-link)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(daemon)
add_subdirectory(daemon/api)
add_subdirectory(tools/python)
if(V2XAUTH_LIBRARY_ONLY)
  return()
endif()
add_subdirectory(proto)
add_subdirectory(tools)
add_subdirectory(packaging)

if(V2XAUTH_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
