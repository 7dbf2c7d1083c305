add_library(v2xauth_traffic STATIC)
target_folders(v2xauth_traffic traffic)
target_include_directories(v2xauth_traffic PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(v2xauth_traffic PUBLIC v2xauth_verifier)

set(for_each_frame "cli/(bench/(bench_(pipeline|schemes|timer)|crypto_mb)|common/output|files/(file_run|run_summary))")
add_library(v2xauth_commands OBJECT)
target_folders(v2xauth_commands cli EXCEPT ${for_each_frame})
target_compile_options(v2xauth_commands PRIVATE ${lightly_optimised})
target_link_libraries(v2xauth_commands PUBLIC v2xauth_app v2xauth_traffic nlohmann_json::nlohmann_json PkgConfig::mosquitto
                                              PkgConfig::curl SQLite::SQLite3 OpenSSL::SSL)

add_executable(v2xauth)
target_folders(v2xauth cli ONLY ${for_each_frame})
target_link_options(v2xauth PRIVATE ${core_first})
target_link_libraries(v2xauth PRIVATE v2xauth_commands)
