# shellcheck shell=sh
# Downloads from Debian's suites through the system's mirror, into a cache with an
# apt state of its own. To be sourced after tests/system/lib.sh.

: "${scratch:?}"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rocm-target-archs

# The system's Debian mirror.
mirror() {
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$'
}

# suite_apt SUITE ARGUMENT...: runs apt-get in that suite's directory of the cache. In all these
# functions, a SUITE such as sid@i386 stands for another architecture than this machine's.
suite_apt() (
    cd "$cache/$1" || exit
    case $1 in
    *@*) set -- "$@" -o APT::Architecture="${1#*@}" -o APT::Architectures="${1#*@}" ;;
    esac
    shift
    apt-get -qq -o Dir::State="$PWD" -o Dir::Cache="$PWD" -o Dir::State::status=/dev/null \
        -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::Cache::pkgcache=pkgcache.bin -o APT::Sandbox::User=root "$@" >&2
)

# index SUITE Packages|Sources: prints the path of the plain index.
index() {
    if [ ! -e "$cache/$1/Sources" ]; then
        mkdir -p "$cache/$1/lists/partial"
        key=/usr/share/keyrings/debian-archive-keyring.gpg
        printf "%s [signed-by=$key] $(mirror) ${1%@*} main\n" deb deb-src >"$cache/$1/sources.list"
        suite_apt "$1" update || exit
        for name in Packages Sources; do
            /usr/lib/apt/apt-helper cat-file "$cache/$1"/lists/*_"$name"* >"$scratch/index" || exit
            mv "$scratch/index" "$cache/$1/$name"
        done
    fi
    echo "$cache/$1/$2"
}

# deb PACKAGE [SUITE]: prints the path of the .deb, which is sid's by default.
deb() {
    index "${2:-sid}" Packages >/dev/null
    set -- "$1" "${2:-sid}" "$cache/${2:-sid}/$1"_*.deb
    [ -e "$3" ] || suite_apt "$2" download "$1" || return
    echo "$cache/$2/$1"_*.deb
}

# packaging SUITE SOURCE: unpacks its debian/ into the directory SOURCE. It fails if the mirror
# lacks the source.
packaging() {
    index "$1" Sources >/dev/null
    set -- "$1" "$2" "$cache/$1/$2"_*.debian.tar.*
    [ -e "$3" ] || suite_apt "$1" source --only-source --diff-only "$2" || return
    set -- "$1" "$2" "$cache/$1/$2"_*.debian.tar.*
    [ -e "$3" ] || return
    rm -rf "$2"
    mkdir "$2"
    tar -C "$2" -xf "$3"
}

# wheel REQUIREMENT [PLATFORM]: prints the path of a wheel from PyPI, by default for Linux on x86.
wheel() (
    download=$cache/wheels/$1-${2:-linux}
    platforms=${2:-$(seq -f manylinux_2_%g_x86_64 17 39; echo manylinux2014_x86_64)}
    # shellcheck disable=SC2046,SC2086 # One option for each platform.
    [ -n "$(ls "$download" 2>/dev/null)" ] || pip download --quiet --disable-pip-version-check --no-deps \
        --only-binary :all: --python-version 3.12 $(printf ' --platform %s' $platforms) --dest "$download" "$1" >&2 || exit
    echo "$download"/*.whl
)

# hip_sources SUITE: prints the sources that build with HIP or ROCm's tools.
hip_sources() {
    grep-dctrl -n -s Package -F Build-Depends,Build-Depends-Arch \
        -e 'hipcc|libamdhip64-dev|pkg-rocm-tools|rocm-cmake|rocm-device-libs' "$(index "$1" Sources)" | sort -u
}

# each_packaging SUITE...: unpacks every ROCm packaging that the mirror has as SUITE/SOURCE, and
# prints those paths.
each_packaging() {
    for suite; do
        mkdir -p "$suite"
        for source in $(hip_sources "$suite"); do
            if (cd "$suite" && packaging "$suite" "$source") 2>/dev/null; then echo "$suite/$source"; fi
        done
    done
}

# Installs pkg-rocm-tools in the scratch directory, where our program finds its lists too.
install_peer() {
    dpkg-deb -x "$(deb pkg-rocm-tools)" "$scratch/peer"
    peer_lists=$scratch/peer/usr/share/pkg-rocm-tools/data/build-targets
    sed "s|^DATADIR=.*|DATADIR=$peer_lists|" "$scratch/peer/usr/bin/rocm-target-arch" \
        >"$scratch/bin/rocm-target-arch"
    chmod +x "$scratch/bin/rocm-target-arch"
    ln -s peer/usr/share "$scratch/share"
}

# as_installed: turns the index on standard input into a status file of dpkg's.
as_installed() {
    grep -vE '^(Filename|Size|MD5sum|SHA[0-9]*|Description-md5):' |
        sed '/^Package: /a Status: install ok installed'
}

# source_tree DISTRIBUTION BUILD-DEPENDS: makes the current directory a source package.
source_tree() {
    mkdir -p debian
    printf 'a (1) %s; urgency=low\n\n  * A.\n\n -- A <a@example.org>  %s\n' "$1" "$(date -R)" \
        >debian/changelog
    printf 'Source: a\nBuild-Depends: %s\n\nPackage: a\nArchitecture: any\n' "$2" >debian/control
}
