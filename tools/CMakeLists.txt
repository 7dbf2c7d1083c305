add_library(v2xauth_traffic STATIC)
target_folders(v2xauth_traffic traffic)
target_include_directories(v2xauth_traffic PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(v2xauth_traffic PUBLIC v2xauth_core)

add_executable(v2xauth cli/main.cpp)
target_folders(v2xauth cli)
optimise_lightly(cli/main.cpp)
target_link_libraries(v2xauth PRIVATE v2xauth_app v2xauth_traffic nlohmann_json::nlohmann_json PkgConfig::mosquitto
                                      OpenSSL::SSL)
