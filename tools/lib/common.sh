# shellcheck shell=bash
# Shared by the scripts in tools/: installing packages, and building.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${V2XAUTH_BUILD:-$root/build}
# Debian keeps some programs where only root looks.
PATH=$PATH:/usr/sbin:/sbin

build_packages=(g++ cmake ninja-build pkg-config libssl-dev libpcap-dev libnl-route-3-dev libprotobuf-dev
  protobuf-compiler libspdlog-dev libfmt-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev opencl-c-headers
  libarchive-dev zlib1g-dev libsystemd-dev libmosquitto-dev prometheus-cpp-dev libmicrohttpd-dev libcurl4-openssl-dev
  libsqlite3-dev libp11-kit-dev)
# shellcheck disable=SC2034 # Used by the scripts that source this file.
traffic_packages=(python3 tcpreplay iproute2 util-linux openssl)
# What packages hold. Other builds have the first and PTX, from which the driver compiles the rest.
# shellcheck disable=SC2034
all_cuda_architectures='75;80;86;87;89;90'
# From PyPI: other people's decoders of ETSI's messages. FlexStack has the ASN.1 modules, and a router for our adapter.
# shellcheck disable=SC2034
decoder_packages=(pycrate==0.8.1 asn1tools==0.169.0 bitstruct==8.21.0 pyparsing==3.2.3 v2xflexstack==0.11.2
  ecdsa==0.18.0 python-dateutil==2.8.2 six==1.16.0 tinydb==4.7.1)

# Whether the package, or one that provides it, is installed.
is_installed() {
  # shellcheck disable=SC2016 # The fields are dpkg's.
  dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides},\n' | grep '^installed ' |
    grep -cE " ${1//+/\\+}( \(|,)" >/dev/null
}

# Runs an apt command, and waits up to half an hour while another holds a lock. apt's own time-out covers only
# one of its three locks.
run_apt() {
  local output waited=0
  until output=$("$@" 2>&1); do
    if [[ $output != *'Could not get lock'* ]] || ((waited++ == 900)); then
      echo "$output" >&2
      return 1
    fi
    ((waited > 1)) || echo "Waiting for another apt to finish"
    sleep 2
  done
}

install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install what corresponds to: $*" >&2
    return
  fi
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing the missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That takes root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  # One unreachable repository fails the update, though the others may have all that is needed.
  run_apt "${as_root[@]}" env LC_ALL=C apt-get update -qq || true
  run_apt "${as_root[@]}" env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Puts the programs of these packages under the build directory. Installing them would start their servers.
unpack_packages() {
  local package into=$build/unpacked
  command -v apt-get >/dev/null || return 0
  mkdir -p "$into"
  for package in "$@"; do
    if is_installed "$package" || [[ -e $into/usr/share/doc/$package ]]; then continue; fi
    echo "Unpacking $package in $into"
    (cd "$into" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package")
    dpkg-deb --extract "$into/$package"_*.deb "$into"
    rm "$into/$package"_*.deb
  done
}

# Puts packages of PyPI where the tests find them, without their dependencies.
install_python_packages() {
  local into=$root/build/python-packages
  [[ $(cat "$into/list" 2>/dev/null) != "$*" ]] || return 0
  install_packages python3-pip
  echo "Installing in $into: $*"
  rm -rf "$into"
  PATH=/usr/bin:$PATH python3 -m pip install --quiet --disable-pip-version-check --no-deps --target "$into" "$@"
  echo "$*" >"$into/list"
}

# Usage: build_target "TARGET..." [CMAKE FLAG]...
build_target() {
  local generator=(-G Ninja) jobs
  [[ ! -f $build/CMakeCache.txt ]] || generator=()
  # A compiler can take a gigabyte, which a small box may not have for every core.
  jobs=$(awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1048576); print n < 1 ? 1 : n < cores ? n : cores }' /proc/meminfo)
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=NOTICE "${@:2}"
  # shellcheck disable=SC2086
  cmake --build "$build" --parallel "$jobs" --target $1
}

# Takes the arguments of build_target. Builds the tests only if this build directory already has them.
build_programs() {
  local tests=(-DV2XAUTH_TESTS=OFF)
  [[ ! -f $build/CMakeCache.txt ]] || tests=()
  install_packages "${build_packages[@]}"
  build_target "$1" "${tests[@]}" "${@:2}"
}
