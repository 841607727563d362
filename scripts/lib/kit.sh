# shellcheck shell=bash
# The kit: the libraries that scripts/gpu-check needs, packed for a machine with no network.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

kit_archive=$build/gpu-kit/kit.tar.gz

# Debian's names, with what they need beyond the C library.
test_libraries=(libhwloc-dev libhwloc15 libudev1 libcap2 libjansson-dev libjansson4 zlib1g-dev
    zlib1g libcmocka-dev libcmocka0 libopenblas0-pthread libgfortran5)
kit_packages=("${test_libraries[@]}" pkgconf-bin libpkgconf3 opencl-c-headers ocl-icd-opencl-dev
    ocl-icd-libopencl1)

# flatten PACKAGES KIT TRIPLET: unpack the .deb files in PACKAGES into include and lib, which can
# then be moved.
flatten() {
    local from=$1/unpacked kit=$2 triplet=$3 package link
    for package in "$1"/*.deb; do
        dpkg-deb --extract "$package" "$from" || return
    done
    mkdir -p "$kit/lib/pkgconfig"
    cp -a "$from/usr/include" "$kit"
    cp -a "$from/usr/include/$triplet/." "$kit/include"
    rm -rf "$from/usr/share/man"
    find "$from" -name 'lib*.so*' -type f -exec cp -t "$kit/lib" {} +
    while read -r link; do
        ln -sfn "$(basename "$(readlink "$link")")" "$kit/lib/${link##*/}"
    done < <(find "$from" -name 'lib*.so*' -type l)
    ln -sfn libopenblas.so.0 "$kit/lib/libopenblas.so"
    find "$from" -name '*.pc' -type f -exec cp -t "$kit/lib/pkgconfig" {} +
    # shellcheck disable=SC2016
    sed -i -E -e 's|^(exec_)?prefix=.*|\1prefix=${pcfiledir}/../..|' -e '/^Requires.private/d' \
        -e 's|^(shared)?libdir=.*|\1libdir=${prefix}/lib|' \
        -e 's|^includedir=.*|includedir=${prefix}/include|' "$kit"/lib/pkgconfig/*.pc
}

# add_pkg_config PACKAGES KIT
add_pkg_config() {
    local bin=$2/bin
    mkdir -p "$bin"
    cp -a "$1/unpacked/usr/bin/pkgconf" "$bin"
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' 'LD_LIBRARY_PATH=${0%/*}/../lib exec "${0%/*}/pkgconf" "$@"' \
        >"$bin/pkg-config"
    chmod +x "$bin/pkg-config"
}

# add_peer KIT: a newer OpenBLAS, with its Fortran library, replaces the distribution's.
add_peer() {
    local lib=$1/lib needed
    rm "$lib"/libopenblas*.so*
    cp -L "$YOKE_BENCH_OPENBLAS" "$lib/libopenblas.so.0"
    ln -s libopenblas.so.0 "$lib/libopenblas.so"
    for needed in $(ldd "$YOKE_BENCH_OPENBLAS" | awk '/libgfortran|libquadmath/ {print $3}'); do
        cp -L --remove-destination "$needed" "$lib"
    done
    touch "$1/has-own-peer"
}

gather_kit() {
    local work=$build/gpu-kit/work packages=("${kit_packages[@]}")
    command -v apt-get >/dev/null || die "gathering needs Debian or Ubuntu"
    [[ $(uname -m) != x86_64 ]] || packages+=(libquadmath0)
    rm -rf "$work"
    mkdir -p "$work"
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}") ||
        die "could not download the packages; try apt-get update"
    flatten "$work" "$work/kit" "$("${CC:-cc}" -print-multiarch)"
    add_pkg_config "$work" "$work/kit"
    [[ -z ${YOKE_BENCH_OPENBLAS-} ]] || add_peer "$work/kit"
    tar -czf "$work/kit.tar.gz" -C "$work/kit" .
    mv "$work/kit.tar.gz" "$kit_archive"
    rm -r "$work"
    say "$kit_archive holds $(($(stat -c %s "$kit_archive") / 1000000)) MB"
}

# unpack_kit FOLDER: make builds and benchmarks use the kit, if there is one. Sets kit_options.
unpack_kit() {
    local kit=$1
    kit_options=()
    [[ -f $kit_archive ]] || return 0
    if ! cmp -s <(cksum <"$kit_archive") "$kit/unpacked"; then
        rm -rf "$kit" && mkdir -p "$kit" || return
        tar -xzf "$kit_archive" --no-same-owner -C "$kit" || return
        cksum <"$kit_archive" >"$kit/unpacked"
    fi
    # The older kind of path also serves the libraries' own needs, and other programs never see it.
    local linker="-L$kit/lib -Wl,--disable-new-dtags,-rpath,$kit/lib"
    # shellcheck disable=SC2034
    kit_options=(-DCMAKE_PREFIX_PATH="$kit" -DPKG_CONFIG_EXECUTABLE="$kit/bin/pkg-config"
        -DCMAKE_C_FLAGS="-isystem $kit/include" -DBLA_VENDOR=OpenBLAS
        -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="$linker")
    # A distribution's OpenBLAS takes its slowest kernels on a CPU that is newer than itself.
    if [[ ! -f $kit/has-own-peer ]] && grep -qw avx512vl /proc/cpuinfo; then
        export OPENBLAS_CORETYPE=${OPENBLAS_CORETYPE:-SkylakeX}
    fi
}
