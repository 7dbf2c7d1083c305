# All that verifying and signing take. It needs OpenSSL, and no other library at run time.
add_library(v2xauth_core STATIC)
target_folders(v2xauth_core link scheme trust schemes pipeline)
target_compile_options(v2xauth_core PRIVATE ${tuned_for_frames})
target_link_libraries(v2xauth_core PUBLIC v2xauth_crypto fmt::fmt-header-only)

add_library(v2xauth_verifier STATIC)
target_folders(v2xauth_verifier verifier)
target_compile_options(v2xauth_verifier PRIVATE ${lightly_optimised})
target_link_libraries(v2xauth_verifier PUBLIC v2xauth_core v2xauth_gpu)

if(V2XAUTH_LIBRARY_ONLY)
  return()
endif()

# What the daemon does for each frame, and then the rest of it.
set(for_each_frame "io/(file|input|loop|socket|output/(filter|forwarder|refusal_log))|app/(journal/journal\\.|state/trace_file)")
add_library(v2xauth_io STATIC)
target_folders(v2xauth_io io app ONLY ${for_each_frame})
target_compile_options(v2xauth_io PRIVATE ${tuned_for_frames})
target_link_libraries(v2xauth_io PUBLIC v2xauth_verifier v2xauth_proto PkgConfig::pcap PRIVATE v2xauth_app PkgConfig::netlink LibArchive::LibArchive ZLIB::ZLIB
                                        nlohmann_json::nlohmann_json)

add_library(v2xauth_app STATIC)
target_folders(v2xauth_app io app EXCEPT "${for_each_frame}|app/main")
target_compile_options(v2xauth_app PRIVATE ${lightly_optimised})
target_include_directories(v2xauth_app SYSTEM PUBLIC ${V2XAUTH_CLI11_INCLUDE})
target_compile_definitions(v2xauth_app PUBLIC V2XAUTH_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  v2xauth_app
  PUBLIC v2xauth_io PkgConfig::toml
  PRIVATE PkgConfig::netlink PkgConfig::prometheus PkgConfig::systemd PkgConfig::http spdlog::spdlog nlohmann_json::nlohmann_json
          SQLite::SQLite3 PkgConfig::p11)
# The kernel's if.h cannot come before the C library's, and pkcs11.h makes macros of words such as `value`.
set_source_files_properties(io/netlink/address_claim.cpp io/netlink/link_watch.cpp app/signing/token_key.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(v2xauthd app/main.cpp)
target_compile_options(v2xauthd PRIVATE ${lightly_optimised})
target_link_options(v2xauthd PRIVATE ${core_first})
target_link_libraries(v2xauthd PRIVATE v2xauth_app)
