#!/usr/bin/env bats
# Ranges, marks, call numbers and --all-threads.

load helpers
load cases

@test "a range, SSC marks and call numbers" {
    check_case regions/ranges.S
}

@test "ranges by symbol, offset and address" {
    check_case regions/places.S
}

@test "marks in any order" {
    check_case regions/marks.S
}

@test "marks in threads and children" {
    check_case regions/marked_threads.c
}

@test "calls are numbered over names, threads and processes" {
    check_case regions/numbered.c
}

@test "a skipped call that recurses" {
    check_case regions/skipped_recursion.c
}

@test "ten million calls cost no stop each" {
    check_case regions/hot.c
}

@test "a pool of threads" {
    check_case regions/all_threads.c
}

@test "an address in a position-independent program is as objdump prints it" {
    program=$(compile threads/unequal.c -pie -fPIE)
    entry=0x$(nm "$program" | awk '$3 == "kernel" { print $1 }')
    for engine in $ENGINES; do
        # The ret is at offset 10, and is left out of each of the four calls.
        count "$engine" --start "$entry" --stop "$(printf '%#x' $((entry + 10)))" -- "$program"
        assert_figures calls=4 instructions=304
    done
}

@test "a place that does not exist, or is inside an instruction, is an error" {
    program=$(compile regions/places.S)
    for engine in $ENGINES; do
        for place in nowhere _start+1 0x10; do
            run -125 count "$engine" --start "$place" --stop tail -- "$program"
            assert_contains "$output" "${place%+*}"
        done
    done
}

@test "optally.h works from C89 to C++20, with gcc and clang, and in Intel syntax" {
    program=$BATS_TEST_TMPDIR/marked
    for compiler in "gcc -std=c89 -O0" "gcc -std=c17 -O2 -masm=intel" "clang -std=c89 -O2" \
        "g++ -x c++ -std=c++98 -O1" "clang++ -x c++ -std=c++20 -O1"; do
        $compiler -Wall -Wextra -pedantic -Werror -I"$ROOT/include" "$PROGRAMS/regions/marked.c" -o "$program"
        "$program"
        for engine in $ENGINES; do
            count "$engine" --marks -- "$program"
            assert_figures calls=3 instructions=6 mnemonic:pause=6
        done
    done
}

@test "optally.h is empty on other architectures" {
    run -0 clang --target=aarch64-linux-gnu -Wall -Wextra -pedantic -Werror -I"$ROOT/include" \
        -S -o - "$PROGRAMS/regions/marked.c"
    [[ $output != *.byte* ]]
}
