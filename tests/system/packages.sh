# shellcheck shell=sh
# Helpers for building the example packages. Source this file after lib.sh.

: "${scratch:?}"

# Use a copy of dpkg's database, so that a test can add packages to it without installing them.
mkdir dpkg
ln -s /var/lib/dpkg/* dpkg
rm dpkg/status
cp /var/lib/dpkg/status dpkg
export DPKG_ADMINDIR="$scratch/dpkg"

# count_as_installed: adds the control stanzas on standard input to the copy of dpkg's database.
count_as_installed() {
    { sed '/^Package: /a Status: install ok installed' && echo; } >>"$DPKG_ADMINDIR/status"
}

[ "${INSTALLED:-}" ] || printf '%s\n' 'Package: dh-sequence-rocm' 'Version: 1' 'Architecture: all' \
    'Maintainer: none' 'Description: none' | count_as_installed

# local_example NAME: does what "example" does, and sets the changelog's suite to that of the running
# system. The system's compiler may be too old for sid's list.
local_example() {
    example "$1"
    sed -i "1s/unstable/$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)/" debian/changelog
}

build() {
    dpkg-buildpackage --no-sign --admindir="$DPKG_ADMINDIR" "$@"
}

# holds WHAT LIST [PACKAGE]: checks that the package declares LIST, and has GPU code for exactly LIST.
holds() {
    set -- "$1" "$2" ../"${3:-libsaxpy0}"_*.deb
    same "$1: the field" "$2" "$(dpkg-deb --field "$3" X-ROCm-GPU-Architecture)"
    dpkg-deb --fsys-tarfile "$3" >../data.tar
    same "$1: the code" "$(sorted "$2")" "$(targets_in ../data.tar)"
}
