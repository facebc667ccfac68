# shellcheck shell=sh
# Building the example packages. To be sourced after lib.sh.

: "${scratch:?}"

# A copy of dpkg's database, in which the checkout counts as installed.
mkdir dpkg
ln -s /var/lib/dpkg/* dpkg
rm dpkg/status
cp /var/lib/dpkg/status dpkg
export DPKG_ADMINDIR="$scratch/dpkg"

# count_as_installed: takes control stanzas on standard input.
count_as_installed() {
    { sed '/^Package: /a Status: install ok installed' && echo; } >>"$DPKG_ADMINDIR/status"
}

[ "${INSTALLED:-}" ] || printf '%s\n' 'Package: dh-sequence-rocm' 'Version: 1' 'Architecture: all' \
    'Maintainer: none' 'Description: none' | count_as_installed

# local_example NAME: as "example", but for the running system, whose compiler may be older than sid's.
local_example() {
    example "$1"
    sed -i "1s/unstable/$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)/" debian/changelog
}

build() {
    dpkg-buildpackage --no-sign --admindir="$DPKG_ADMINDIR" "$@"
}

# holds WHAT LIST [PACKAGE]: the package declares LIST, and has code for exactly that.
holds() {
    set -- "$1" "$2" ../"${3:-libsaxpy0}"_*.deb
    same "$1: the field" "$2" "$(dpkg-deb --field "$3" X-ROCm-GPU-Architecture)"
    dpkg-deb --fsys-tarfile "$3" >../data.tar
    same "$1: the code" "$(sorted "$2")" "$(targets_in ../data.tar)"
}
