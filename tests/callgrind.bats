#!/usr/bin/env bats
# --format callgrind, read back by callgrind_annotate, and --format folded. The figures are worked
# out in the programs.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# annotated OPTION...: what callgrind_annotate makes of the file `out`, without shares and padding.
annotated() {
    callgrind_annotate --threshold=100 "$@" out 2>complaints | sed -E 's/ *\([ 0-9.]+%\)//g; s/ +/ /g; s/^ //'
    cat complaints >&2
    [[ ! -s complaints ]]
}

# assert_line TEXT REGEX
assert_line() {
    grep -qxE -- "$2" <<<"$1" || assert_contains "$1" "a line like $2"
}

@test "callgrind_annotate reads the same totals, functions and lines" {
    optally -q -o profile "$(compile report/mix.S)"
    optally report profile --format callgrind >out
    text=$(annotated)
    assert_line "$text" '1,525 305 5 309 2,496 96 311 300 600 PROGRAM TOTALS'
    assert_line "$text" '1,506 303 .* 303 300 600 .*mix.S:scale \[.*/mix\]'
    assert_line "$text" '300 .* 600 +mulpd %xmm1, %xmm0'
    # Without the lines that state the totals, it adds them up.
    sed -i '/^summary:\|^totals:/d' out
    assert_line "$(annotated)" '1,525 305 5 309 2,496 96 311 300 600 PROGRAM TOTALS \(calculated\)'
}

@test "-m and --show choose the instructions and the events" {
    optally -q -o profile "$(compile report/mix.S)"
    optally report profile --format callgrind -m mulpd,addss --show flops_dp >out
    assert_line "$(annotated)" '600 600 PROGRAM TOTALS'
}

@test "addresses are objdump's" {
    program=$(compile report/mix.S)
    optally --format callgrind "$program" 2>out
    assert_equal "$(grep -A1 '^fn=.* scale$' out | tail -n 1 | cut -d ' ' -f 1)" \
        "$(printf '%#x' "0x$(nm "$program" | awk '$3 == "scale" { print $1 }')")"
}

@test "names that look like the format's own are only names" {
    optally --format callgrind "$(compile report/hostile.S)" 2>out
    assert_line "$(annotated --auto=no --show=Ir)" '12 .*hostile.S:\(7\) one;two \[.*'
}

@test "inlined code keeps its own file" {
    echo 'static inline int twice(volatile int *x) { return *x + *x; }' >twice.h
    printf '#include "twice.h"\nint main(int n) {\n volatile int x = 0;\n return twice(&x);\n}\n' >main.c
    gcc -w -O1 -g main.c -o main
    optally -f main --format callgrind ./main 2>out
    assert_line "$(annotated --auto=no --show=loads)" '2 twice.h:main.*'
}

@test "modelled events are labelled" {
    optally --cache-sim --format callgrind "$(compile stat/cold_lines.S)" 2>out
    assert_line "$(annotated --show=l1d_misses)" '130 PROGRAM TOTALS'
    assert_line "$(<out)" 'event: l1d_misses : .* \(modelled\)'
}

@test "calls give callers, callees and inclusive counts, under recursion too" {
    optally -q --call-graph -o profile "$(compile report/calls.S)"
    optally report profile --format callgrind >out
    text=$(annotated --auto=no --show=Ir --inclusive=yes)
    for figure in '34 _start' '14 outer' '8 leaf' '14 count_down' '11 down'; do
        assert_line "$text" "${figure% *} .*calls.S:${figure#* }( .*)?"
    done
    text=$(annotated --auto=no --show=Ir --tree=calling)
    assert_line "$text" '8 > .*:leaf \(4x\).*'
    assert_line "$text" '14 > .*:outer \(2x\).*'
    assert_line "$text" '34 PROGRAM TOTALS'
}

@test "folded stacks add up to the total" {
    run -0 optally --format folded "$(compile report/calls.S)"
    assert_equal "$(grep -v ';down' <<<"$output" | paste -sd '|')" \
        '_start 6|_start;count_down 3|_start;outer 6|_start;outer;leaf 8'
    assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 34
    run -0 optally --format folded "$(compile report/hostile.S)"
    assert_line "$output" '_start;\(7\) one:two 12'
}

@test "folded stacks need a call graph" {
    optally -q -o profile "$(compile report/calls.S)"
    run -125 optally report profile --format folded
    assert_contains "$output" --call-graph
}
