add_library(v2xauth_app STATIC assembly.cpp backends.cpp config.cpp config_file.cpp daemon.cpp trust_keeper.cpp)
target_include_directories(v2xauth_app SYSTEM PUBLIC ${V2XAUTH_CLI11_INCLUDE} PRIVATE ${V2XAUTH_TOML_INCLUDE})
target_compile_definitions(v2xauth_app PUBLIC V2XAUTH_VERSION="${PROJECT_VERSION}")
target_link_libraries(v2xauth_app PUBLIC v2xauth_io v2xauth_gpu)

add_executable(v2xauthd main.cpp)
target_link_libraries(v2xauthd PRIVATE v2xauth_app)
