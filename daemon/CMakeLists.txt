# All that verifying and signing take. It needs OpenSSL, and no other library at run time.
add_library(v2xauth_core STATIC)
target_folders(v2xauth_core link scheme schemes pipeline verifier)
target_link_libraries(v2xauth_core PUBLIC v2xauth_crypto v2xauth_gpu fmt::fmt-header-only)

if(V2XAUTH_LIBRARY_ONLY)
  return()
endif()

add_library(v2xauth_io STATIC)
target_folders(v2xauth_io io)
target_link_libraries(
  v2xauth_io
  PUBLIC v2xauth_core v2xauth_proto PkgConfig::pcap
  PRIVATE PkgConfig::netlink PkgConfig::prometheus PkgConfig::http
          spdlog::spdlog nlohmann_json::nlohmann_json ZLIB::ZLIB)
# The kernel's if.h cannot come before the C library's.
set_source_files_properties(io/netlink/address_claim.cpp io/netlink/link_watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(v2xauth_app STATIC)
target_folders(v2xauth_app app)
target_include_directories(v2xauth_app SYSTEM PUBLIC ${V2XAUTH_CLI11_INCLUDE})
target_compile_definitions(v2xauth_app PUBLIC V2XAUTH_VERSION="${PROJECT_VERSION}")
target_link_libraries(v2xauth_app PUBLIC v2xauth_io PkgConfig::toml PRIVATE PkgConfig::systemd)

add_executable(v2xauthd app/main.cpp)
target_link_libraries(v2xauthd PRIVATE v2xauth_app)
optimise_lightly(app/main.cpp)
