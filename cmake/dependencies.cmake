# tools/lib/common.sh lists the packages that hold these.

# Whoever runs `pip install` has not run the scripts that install packages, and needs to be told which one.
function(require_found is_found what debian_package)
  if(NOT ${is_found})
    message(FATAL_ERROR "v2xauth needs ${what}.\n  On Debian or Ubuntu: apt-get install ${debian_package}")
  endif()
endfunction()

find_package(OpenSSL 3)
require_found(OPENSSL_FOUND "the headers of OpenSSL 3" libssl-dev)
find_package(fmt QUIET)
require_found(fmt_FOUND "the headers of fmt" libfmt-dev)
if(V2XAUTH_LIBRARY_ONLY)
  return()
endif()

find_package(spdlog REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
find_path(V2XAUTH_CLI11_INCLUDE CLI/CLI.hpp REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(pcap REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(netlink REQUIRED IMPORTED_TARGET libnl-route-3.0)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)
pkg_check_modules(p11 REQUIRED IMPORTED_TARGET p11-kit-1)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
# The web server of prometheus-cpp has no IPv6 in Debian, and takes two seconds to stop.
pkg_check_modules(http REQUIRED IMPORTED_TARGET libmicrohttpd)
