#!/usr/bin/env bats
# --engine-stats, --engine-log and --engine-dump.

load helpers
load cases

@test "the statistics are the last line of stderr, whatever comes before" {
    loop=$(compile counting/loop.S)
    for command in count "count -q" "count --format json" stat "trace -o /dev/null" \
        "time -f sum" "debug --batch -ex run"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr optally $command --engine-stats -- "$loop"
        assert_statistics "$stderr" '.stops.exit > 0' '.seconds.stops > 0' '.bytes.peak_resident > 0'
    done
    run -3 --separate-stderr optally -q --engine-stats sh -c 'printf unfinished >&2; exit 3'
    assert_statistics "$stderr" '.translated.blocks > 0'
}

@test "the statistics tell the engines apart" {
    loop=$(compile counting/loop.S)
    run count step --engine-stats -- "$loop"
    assert_statistics "$output" '.stepped.instructions == 3007' '.stops.trap == 3006' '.cache.builds == 0'
    # The program has 10 instructions, and only its exit needs the stepper.
    run count fast --engine-stats -- "$loop"
    assert_statistics "$output" '.stepped.instructions == 1' '.translated.instructions == 10' \
        '.cache.builds == 1' '.cache.rebuilds == 0' '.bytes.code > 0'
}

@test "a scope patches only with --patch" {
    program=$(compile threads/unequal.c)
    run count fast --engine-stats -f kernel -- "$program"
    assert_statistics "$output" '.native == {resumes: 0, patches: 0}'
    run count fast --engine-stats -f kernel --patch -- "$program"
    assert_statistics "$output" '.native.resumes > 0' '.native.patches > 0'
}

@test "the log has the chosen topics, and an unknown one is an error that lists them" {
    run -0 count fast --engine-log regions,cache -f sum -- "$(compile counting/loop.S)"
    assert_equal "$(awk '{ print $2, $5 }' <<<"$output" | xargs)" "cache: gets regions: opens regions: leaves"
    run -125 count fast --engine-log stops,typo -- true
    assert_matches "$output" 'typo.*stops, syscalls'
}

@test "a dump shows the original beside its copy, and the way from counters to counts" {
    loop=$(compile counting/loop.S)
    for wanted in 's?m' "0x$(nm "$loop" | awk '$3 == "sum" { print $1 }')"; do
        run -0 count fast --engine-dump "$wanted" -- "$loop"
        assert_matches "$output" '^graph of sum\+0, counted'
        assert_matches "$output" ' add rax, rdi +\+[0-9a-f]+  inc gs:\[counter [0-9]\] +at [0-9a-f]+, restore r11$'
        assert_matches "$output" '^  runs of block 1 = 1000$'
        [[ $output != *_start* ]]
    done
}

without_addresses() {
    sed -E 's/[0-9]+ bytes at 0x[0-9a-f]+//; s/(0x)?4[0-9a-f]{5}|\+[0-9a-f]{2,}\b//g; s/ +/ /g'
}

# Each listing must be a subsequence of what the command before it prints.
page_is_printed() {
    local number
    for number in 1 2 3 4; do
        awk -v wanted="$number" '/^```/ { kind = $0; commands += kind == "```sh"; next }
            commands == wanted && kind == "```sh" { print >"commands" }
            commands == wanted && kind == "```text" && $1 != "..."' "$ROOT/docs/translator.md" |
            without_addresses >listing
        [[ -s listing ]] || return
        PATH=$PWD:$PATH limited bash -e commands 2>&1 | without_addresses >printed
        awk 'BEGIN { found = 0 } NR == FNR { lines[count++] = $0; next } $0 == lines[found] { found++ }
            END { if (found < count) { print "not printed:", lines[found]; exit 1 } }' listing printed ||
            return
    done
}

@test "the listings of the translator's page are what its commands print" {
    cd "$BATS_TEST_TMPDIR"
    ln -s "$OPTALLY" optally
    ln -s "$ROOT/samples" samples
    # The layout differs if the tracer happens to read the counters in the middle of the loop.
    page_is_printed || page_is_printed || page_is_printed
}

@test "every kind of fragment can be dumped, and the counts stay" {
    program=$(compile trace/hot_calls.c -static)
    count fast -f work -- "$program"
    expected=$(query function .totals.instructions)
    for options in "" --cache-sim; do
        # shellcheck disable=SC2086
        count fast -f work --test-all-hot --engine-dump '*' $options -- "$program" 2>>"$BATS_TEST_TMPDIR/dump"
        assert_figures "instructions=$expected"
    done
    for shape in graph "hot graph" "side entry" hook; do
        grep -q "^$shape of" "$BATS_TEST_TMPDIR/dump"
    done
}

@test "the environment cannot switch test hooks on, and --help does not show them" {
    OPTALLY_TEST_INTERRUPT_AFTER=5 run count fast --engine-stats -- "$(compile counting/loop.S)"
    assert_statistics "$output" '.signals.delivered == 0'
    [[ $(optally --help) != *--test-* ]]
}

@test "a figure of 0 for a misspelt name fails its test" {
    count fast -f sum -- "$(compile counting/loop.S)"
    assert_figures function:_start=0 mnemonic:bswap=0
    run ! assert_figures function:_strat=0
    run ! assert_figures mnemonic:bswop=0
}
