# test_processors.py builds this for AArch64 too, in a build that has no outside library.
add_executable(check-answers check_answers.cpp)
target_include_directories(check-answers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(check-answers PRIVATE v2xauth_cpu)
set_target_properties(check-answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(V2XAUTH_GPU_CHECK_ONLY)
  return()
endif()

add_executable(write-answers write_answers.cpp ../support/crafted_signatures.cpp)
target_include_directories(write-answers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(write-answers PRIVATE v2xauth_crypto)
set_target_properties(write-answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(environment ${end_to_end_environment} V2XAUTH_WERROR=${V2XAUTH_WERROR} V2XAUTH_SANITIZE=${V2XAUTH_SANITIZE})
foreach(name IN ITEMS aarch64 x86)
  add_test(NAME processors/${name} COMMAND ${V2XAUTH_PYTHON} -m pytest -q -rs -p no:cacheprovider -k ${name}
                                           ${CMAKE_CURRENT_SOURCE_DIR}/test_processors.py)
  set_tests_properties(processors/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 LABELS emulated COST 100 ${on_skip})
endforeach()
