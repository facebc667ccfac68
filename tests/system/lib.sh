# shellcheck shell=sh
# Shared by the test scripts. It sets $top (the source tree) and $share (where
# the make fragment and the CMake module are), and enters a scratch directory.
#
# With INSTALLED=1 the scripts test the Debian package. Otherwise they test the
# checkout, after "cargo build --release" or, with PROFILE=debug, after "cargo build".

set -eu
export LC_ALL=C
# With nvcc on PATH, hipcc would build for NVIDIA.
export HIP_PLATFORM=amd
unset ROCM_TARGET_LST ROCM_TARGET_ARCH_FIXED ROCM_TARGET_ARCHS_DIR CUDAARCHS

top=$(realpath "$0" | sed "s|\(.*\)/tests/.*|\1|")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir bin
PATH=$scratch/bin:$PATH

if [ "${INSTALLED:-}" ]; then
    share=/usr/share/rocm-target-archs
else
    share=$top/data
    install -t bin "${CARGO_TARGET_DIR:-$top/target}/${PROFILE:-release}/rocm-target-archs" "$share/dh_rocm"
    install -D "$share/rocm.pm" perl/Debian/Debhelper/Sequence/rocm.pm
    export PERL5LIB="$scratch/perl"
fi

log=$scratch/log
: >"$log"

fail() {
    tail -n 100 "$log" >&2
    echo "FAILED: $*" >&2
    exit 1
}

# same WHAT EXPECTED FOUND: two commands that both fail would agree, so EXPECTED may not be empty.
same() {
    [ -n "$2" ] || fail "$1: nothing is expected, so the check proves nothing"
    [ "$2" = "$3" ] || fail "$1: expected '$2', found '$3'"
    echo "ok: $1"
}

# empty WHAT COMMAND...: it succeeds, and prints nothing on standard output.
empty() {
    what=$1
    shift
    "$@" >"$scratch/output" 2>"$log" || fail "$what: $* failed: $(cat "$scratch/output")"
    [ ! -s "$scratch/output" ] || fail "$what: expected nothing, found '$(cat "$scratch/output")'"
    echo "ok: $what"
}

# succeeds COMMAND...: its output goes to $log.
succeeds() {
    "$@" >"$log" 2>&1 || fail "$*"
}

# refuses COMMAND...: its output goes to $log.
refuses() {
    ! "$@" >"$log" 2>&1 || fail "$* should have failed"
}

# said WHAT TEXT...: the last command's output holds each TEXT.
said() {
    what=$1
    shift
    for text; do
        grep -qF -- "$text" "$log" || fail "$what: expected '$text' in the output"
    done
    echo "ok: $what"
}

# example STYLE: enters a fresh copy of the example package.
example() {
    cd "$(mktemp -d -p "$scratch")"
    cp -RL "$top/tests/fixtures/example/$1" saxpy
    cd saxpy
    sed -i "s|/usr/share/rocm-target-archs|$share|" debian/rules
}

# targets_in FILE...: the AMD targets in the files' bundle tables, by grep alone.
targets_in() {
    cat "$@" | grep -aoE 'hipv4-amdgcn-amd-amdhsa--gfx[0-9a-f]+(:[a-z]+[+-])*' | sed 's/.*--//' | sort -u | xargs
}

sorted() {
    echo "$1" | xargs -n 1 | sort | xargs
}

# from_guide HEADING [STEP]: prints the indented commands under that heading in docs/, or those of one
# numbered step there.
from_guide() {
    awk -v heading="$1" -v step="${2:-}" '
        /^```/ { is_fenced = !is_fenced }
        is_fenced { next }
        /^#/ { is_inside = index($0, "# " heading) > 0; number = "" }
        /^[0-9]\. / { number = substr($0, 1, 1) }
        is_inside && number == step && /^    / { sub(/^ +/, ""); print }' "$top"/docs/*.md
}
