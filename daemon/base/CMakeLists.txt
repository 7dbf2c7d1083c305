add_library(v2xauth_base STATIC)
target_folders(v2xauth_base .)
target_include_directories(v2xauth_base PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
target_link_libraries(v2xauth_base PUBLIC Threads::Threads)
