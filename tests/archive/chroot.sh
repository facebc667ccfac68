# shellcheck shell=sh
# Clean chroots. To be sourced after sid.sh. Needs root and mmdebstrap.

: "${scratch:?}" "${top:?}"

# make_chroot SUITE DIRECTORY PACKAGES: unless one is there.
make_chroot() {
    [ ! -e "$2/etc/debian_version" ] || return 0
    # A mirror that is a dated snapshot needs the host's settings.
    apt-config dump | grep '^Acquire::Check-' >"$scratch/apt.conf" || :
    succeeds mmdebstrap --variant=buildd --aptopt="$scratch/apt.conf" --include="$3" "$1" "$2" "deb $(mirror) $1 main"
}

# inside DIRECTORY COMMAND...: hipcc and cargo need /proc, whose mount ends with the namespace.
inside() (
    new_root=$1
    shift
    unshare --pid --fork --mount-proc="$new_root/proc" chroot "$new_root" \
        env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
)

# copy_checkout DIRECTORY: the tracked files become that directory.
copy_checkout() {
    rm -rf "$1"
    mkdir -p "$1"
    (cd "$top" && git ls-files -z | xargs -0 cp -a --parents -t "$1")
}

# sbuild_tarball FILE PACKAGES [SUITE]: a sid, or that suite, for sbuild's unshare mode, unless one is there.
sbuild_tarball() {
    [ ! -e "$1" ] || return 0
    apt-config dump | grep '^Acquire::Check-' >"$scratch/apt.conf" || :
    succeeds mmdebstrap --variant=buildd --aptopt="$scratch/apt.conf" --include="$2" "${3:-sid}" "$1" \
        "deb $(mirror) ${3:-sid} main"
}

# sbuild_in TARBALL ARGUMENT...: with sbuild's defaults, and its log on standard output.
sbuild_in() (
    tarball=$1
    shift
    sbuild --chroot-mode=unshare --chroot="$tarball" --dist=unstable --no-run-lintian --verbose "$@"
)

# lintian_in_sid DIRECTORY UPLOAD: sid's lintian, in a chroot in DIRECTORY, has no warning for the upload in
# that other directory.
lintian_in_sid() {
    make_chroot sid "$1/sid" debhelper,cmake,hipcc,libamdhip64-dev
    upload=$(mktemp -d -p "$1/sid/tmp")
    cp "$2"/*.deb "$2"/*.dsc "$2"/*.tar.* "$2"/*.buildinfo "$2"/*.changes "$upload"
    [ -e "$1/sid/usr/bin/lintian" ] ||
        succeeds inside "$1/sid" sh -c 'apt-get update && apt-get -y install --no-install-recommends lintian'
    succeeds inside "$1/sid" sh -c "lintian --allow-root --fail-on error,warning ${upload#"$1/sid"}/*.changes"
    rm -r "$upload"
    echo "ok: lintian"
}
