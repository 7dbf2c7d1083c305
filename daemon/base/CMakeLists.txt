add_library(v2xauth_base STATIC)
target_folders(v2xauth_base . EXCEPT base64)
set_target_properties(v2xauth_base PROPERTIES UNITY_BUILD ${V2XAUTH_UNITY})
target_include_directories(v2xauth_base PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
target_link_libraries(v2xauth_base PUBLIC Threads::Threads)

# v2xauth-gpu-check needs no outside library, so the one file that does is kept apart.
if(NOT V2XAUTH_GPU_CHECK_ONLY)
  target_sources(v2xauth_base PRIVATE base64.cpp)
  set_source_files_properties(base64.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(v2xauth_base PRIVATE OpenSSL::Crypto)
endif()
