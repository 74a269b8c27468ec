# shellcheck shell=bash
# What every bats file shares.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PROGRAMS=$ROOT/tests/programs
OPTALLY=$(realpath -m "${OPTALLY:-$ROOT/build/optally}")
export ROOT PROGRAMS OPTALLY

# Runs a command, and ends it after $TIME_LIMIT seconds with status 124, or 137 if it resists.
limited() {
    timeout --kill-after 5 "${TIME_LIMIT:-60}" "$@"
}

optally() {
    limited "$OPTALLY" "$@"
}

# optally_without CAPABILITY: for root, the path of an optally that lacks it.
optally_without() {
    local wrapper=$BATS_TEST_TMPDIR/without_$1
    printf '#!/bin/sh\nexec setpriv --bounding-set "-%s" "%s" "$@"\n' "$1" "$OPTALLY" >"$wrapper"
    chmod +x "$wrapper"
    echo "$wrapper"
}

# requires PROGRAM...: skips the test on a system that lacks one.
requires() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# The lengthiest checks run only with THOROUGH=1, as in CI, which keeps `make test` short.
lengthy() {
    [[ -n ${THOROUGH-} ]] || skip "it is lengthy; set THOROUGH=1"
}

# Prints what follows "// NAME:" on each such line of FILE.
directives() {
    sed -n "s|^// $2: *||p" "$1"
}

# compile SOURCE [FLAG...]: builds tests/programs/SOURCE, with the flags of its "// build:" line too,
# and prints the program's path. Assembly is linked without libc, so it can be counted on paper.
# Each set of flags is built once per bats file.
compile() {
    local source=$PROGRAMS/$1 folder program compiler flags
    folder=$BATS_FILE_TMPDIR/$(cksum <<<"$*" | cut -d ' ' -f 1)
    program=$folder/$(basename "${1%.*}")
    shift
    case $source in
    *.S) compiler=(gcc -nostdlib -static) ;;
    *.cpp) compiler=(g++ -O1 -g -pthread) ;;
    *) compiler=(gcc -O1 -g -D_GNU_SOURCE -pthread) ;;
    esac
    if [[ ! -e $program ]]; then
        read -ra flags <<<"$(directives "$source" build)"
        mkdir -p "$folder"
        "${compiler[@]}" -I"$PROGRAMS" -I"$ROOT/include" "$source" -o "$program" \
            "${flags[@]}" "$@" >&2 || return
    fi
    echo "$program"
}

# Builds regions/opens_library.c and its library for musl, as ./host and ./plugin.so in the test's folder.
compile_musl_host() {
    requires musl-gcc
    cd "$BATS_TEST_TMPDIR" || return
    musl-gcc -D_GNU_SOURCE -shared -fPIC "$PROGRAMS/code/plugin.c" -o plugin.so
    musl-gcc -D_GNU_SOURCE "$PROGRAMS/regions/opens_library.c" -o host
}

# compile_go [FLAG...]: prints the path of switches/goroutines.go, built with those flags.
compile_go() {
    local program
    program=$BATS_FILE_TMPDIR/go$(cksum <<<"$*" | cut -d ' ' -f 1)
    [[ -e $program ]] || GOCACHE=$BATS_FILE_TMPDIR/cache go build "$@" -o "$program" \
        "$PROGRAMS/switches/goroutines.go" >&2
    echo "$program"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
    return 1
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}
