# shellcheck shell=bash disable=SC2154,SC2034 # It shares variables with common.sh and its callers.
# Cross-building for arm64. The distribution's arm64 libraries are unpacked under the build directory, because
# installing them would upgrade and remove packages of this machine.

unpack_arm64_packages() {
  local state=$build/apt package name link wanted=()
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state"
    -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)")
  rm -rf "$sysroot" "$state"
  mkdir -p "$state"/{lists,archives}/partial "$DPKG_ADMINDIR"/{info,updates}
  touch "$state/status"
  for package in "${build_packages[@]}" libc6-dev; do
    [[ $package != *-dev && $package != *-headers ]] || wanted+=("$package")
  done
  echo "Unpacking the libraries for arm64 in $sysroot"
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${wanted[@]}"
  for package in "$state"/archives/*.deb; do
    # dpkg's records tell which package each library is from, for dependencies and licences.
    name=$(dpkg-deb --field "$package" Package)
    dpkg-deb --vextract "$package" "$sysroot" | sed "s|^\.|$sysroot|; s|/$||" >"$DPKG_ADMINDIR/info/$name.list"
    dpkg-deb --info "$package" shlibs >"$DPKG_ADMINDIR/info/$name.shlibs" 2>/dev/null || true
    { dpkg-deb --field "$package" && printf 'Status: install ok installed\n\n'; } >>"$DPKG_ADMINDIR/status"
  done
  find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
  rm -rf "$state"
  touch "$sysroot/complete"
}

# JetPack 6 has the driver of CUDA 12, which cannot load what CUDA 13 builds. nvcc makes only code for the GPU here, so
# this machine's own will do.
find_cuda_12() {
  local nvcc
  for nvcc in "${CUDA_HOME-}/bin/nvcc" /usr/local/cuda-12*/bin/nvcc "$(command -v nvcc)"; do
    [[ $("$nvcc" --version 2>/dev/null) == *'release 12.'* ]] && echo "$nvcc" && return
  done
  echo "A build for arm64 needs CUDA 12, and none was found. Set CUDA_HOME to one, or V2XAUTH_CUDA=OFF to do without." >&2
  return 2
}

# Like build_programs, in build/arm64. Sets `build`, `sysroot` and `emulator` for what follows.
build_for_arm64() {
  local nvcc cuda=(-DV2XAUTH_CUDA=OFF)
  if [[ ${V2XAUTH_CUDA:-ON} != OFF ]]; then
    nvcc=$(find_cuda_12)
    cuda=(-DV2XAUTH_CUDA=ON -DV2XAUTH_NVCC="$nvcc" -DV2XAUTH_CUDA_ARCHITECTURES="$all_cuda_architectures"
      -DV2XAUTH_CUDA_INCLUDE="$(dirname "$(find -L "${nvcc%/bin/*}" -path '*/include/cuda.h' -print -quit)")")
  fi
  install_packages g++-aarch64-linux-gnu qemu-user cmake ninja-build pkg-config protobuf-compiler
  build=$build/arm64
  sysroot=$build/sysroot
  emulator=(qemu-aarch64 -L "$sysroot")
  export DPKG_ADMINDIR=$sysroot/var/lib/dpkg
  [[ -e $sysroot/complete ]] || unpack_arm64_packages
  export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig
  build_target all -DV2XAUTH_TESTS=OFF "${cuda[@]}" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSROOT="$sysroot" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$sysroot" -DCPACK_DEBIAN_PACKAGE_ARCHITECTURE=arm64 \
    -DCPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS="$sysroot/lib/aarch64-linux-gnu;$sysroot/usr/lib/aarch64-linux-gnu"
}
