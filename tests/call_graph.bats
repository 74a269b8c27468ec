#!/usr/bin/env bats
# --call-graph and --per-call.

load helpers
load cases
load call_graph

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "recursion counts every call, and each instruction once" {
    check_graph models/recursion.S
}

@test "the graph of a region starts at the region" {
    check_graph models/recursion.S -f pong
}

@test "tail calls, loops, cold parts and falling through" {
    check_graph models/tail_calls.S
}

@test "inlined calls count as calls, also where a guess is wrong" {
    check_graph models/inlined_calls.S
    program=$(compile models/inlined_calls.S)
    count step --call-graph "$program"
    query address .rows >step
    optally report "$PROFILE" --format folded >step.folded
    run -0 count fast --call-graph --test-all-hot --engine-stats "$program"
    assert_statistics "$output" '.layouts.inlined_calls >= 6 and .layouts.guessed_branches > 0'
    query address .rows | diff step -
    optally report "$PROFILE" --format folded | diff step.folded -
}

@test "one call that ends in different tail calls" {
    check_graph models/choices.S
    assert_equal "$(optally report "$PROFILE" --format folded | sort)" "$(sort <<END
_start 3604
_start;choose 5100
_start;choose;leaf 2400
_start;choose;left 2100
_start;choose;left;leaf 1200
_start;choose;left;right 600
_start;choose;left;right;leaf 600
_start;choose;right 600
_start;choose;right;leaf 600
END
    )"
}

@test "frames that are left without a return" {
    check_graph models/leaving.S
}

@test "handlers on a higher stack, which return or jump out" {
    check_graph models/signals.S
}

@test "a forked child is inside its parent's calls" {
    check_graph models/fork.S
    assert_equal "$(query process,function '[.rows[] | select(.function == "split").inclusive] | sort')" '[6,8]'
}

@test "callers and callees are listed in every format" {
    count fast --call-graph "$(compile models/recursion.S)"
    assert_equal "$(optally report "$PROFILE" --calls-of leaf --format csv)" \
        $'caller,callee,calls,inclusive\ncountdown,leaf,5,10\nping,leaf,4,8\npong,leaf,4,8'
    assert_equal "$(query function '[.call_graph[] | select(.caller == "_start") | [.callee, .calls, .inclusive]]')" \
        '[["fan",1,80],["ping",1,55],["countdown",1,43]]'
    assert_matches "$(optally report "$PROFILE")" '^ +80 +1 +_start +fan$'
    assert_contains "$(optally report "$PROFILE" --calls-of 'count*' --format markdown)" '| 10 | 5 | countdown | leaf |'
    assert_contains "$(optally report "$PROFILE" --calls-of absent)" 'no function called absent ran'
}

@test "a line's cost includes its calls, and a function's lines add up to the function's" {
    count fast --call-graph "$(compile models/recursion.S -g)"
    line=$(grep -n 'call ping' "$PROGRAMS/models/recursion.S" | head -n 1 | cut -d : -f 1)
    assert_equal "$(query line ".rows[] | select(.line == $line).inclusive")" $((1 + 55))
    assert_equal "$(query function,line '[.rows[] | select(.function == "ping").inclusive] | add')" 55
    assert_equal "$(query function,line '[.rows[] | select(.function == "fan").inclusive] | add')" 80
}

@test "--show inclusive sorts by it, and is refused where it means nothing" {
    program=$(compile models/recursion.S)
    optally --call-graph --show inclusive --format json "$program" 2>report.json
    assert_equal "$(jq -c '[.rows[:2][].function]' report.json)" '["_start","fan"]'
    run -125 optally --show inclusive "$program"
    assert_contains "$output" 'without --call-graph'
    run -125 optally --call-graph --by mnemonic --show inclusive "$program"
    assert_contains "$output" 'use --by function'
    count fast --call-graph "$program"
    assert_equal "$(optally report "$PROFILE" --by function -m inc --show instructions,calls,inclusive --format csv)" \
        $'function,instructions,calls,inclusive\nfan,7,15,80'
    assert_equal "$(query object '.rows[0] | has("inclusive")')" false
}

@test "one name in two objects is recursion: the loader's _start jumps to the program's" {
    count fast --call-graph "$(compile models/mixed_calls.cpp)"
    # shellcheck disable=SC2016
    assert_equal "$(query function '.totals.instructions as $all
        | [.rows[] | select(.inclusive > $all or .inclusive < .instructions).function]')" '[]'
}

@test "stacks are bounded in number and depth, and lose no instruction" {
    count fast --call-graph "$(compile models/many_stacks.S)"
    tree=$((7 * (2 ** 19 - 1) + 3 * 2 ** 19))
    assert_equal "$(graph_figures left= heavy= deep=)" "left=$((2 ** 19))/$tree heavy=1/2000002 deep=100001/500003"
    optally report "$PROFILE" --format folded >folded
    assert_equal "$(awk '{ sum += $NF } END { print sum }' folded)" $((8 + tree + 2000002 + 500003))
    grep -qx '_start;heavy 2000002' folded
    grep -q ';(other calls) ' folded
    (($(wc -l <folded) < 2 ** 18))
    assert_equal "$(awk -F ';' 'NF > most { most = NF } END { print most }' folded)" 256
}

@test "the same stacks give way however the code is laid out" {
    program=$(compile models/many_stacks.S)
    count fast --call-graph "$program"
    optally report "$PROFILE" --format folded >folded
    count fast --call-graph --test-all-hot "$program"
    optally report "$PROFILE" --format folded | cmp - folded
}

# Prints "NAME CALLS" for the functions t_* of a callgrind file, without its marks of recursion.
callgrind_calls() {
    awk '/^cfn=/ { name = substr($0, 5); sub(/\x27[0-9]+$/, "", name) }
         /^calls=/ && name ~ /^(t_[a-z]*|main|qsort|exp@@.*)$/ { split($1, n, "="); calls[name] += n[2] }
         END { for (name in calls) print name, calls[name] }' "$1" | sed 's/@[^ ]*//' | sort
}

@test "calls equal callgrind's, with exceptions, signals, threads and the PLT" {
    program=$(compile models/mixed_calls.cpp)
    limited valgrind -q --tool=callgrind --compress-strings=no --callgrind-out-file=calls.out "$program"
    count fast --call-graph "$program"
    # Callgrind makes a handler a root, which nothing calls.
    ours=$(query function '.rows[] | select(.function | test("^(t_[a-z]*|main|qsort|exp)$"))
        | select(.function != "t_handler") | "\(.function) \(.calls)"' | sort)
    assert_equal "$ours" "$(callgrind_calls calls.out)"
    assert_equal "$(query function '.rows[] | select(.function == "t_handler").calls')" 3
    assert_equal "$(query function '[.call_graph[] | select(.callee == "exp") | [.caller, .calls]]')" '[["t_leaf",6]]'

    for name in t_catch t_throw t_jump t_fib t_odd t_handler; do
        inclusive=$(query function ".rows[] | select(.function == \"$name\").inclusive")
        optally -f "$name" --format json "$program" 2>region.json
        assert_equal "$name $inclusive" "$name $(jq .totals.instructions region.json)"
    done
}

@test "--per-call gives the least, the median, the most and a histogram" {
    for engine in $ENGINES; do
        count "$engine" --per-call -f work -f steady -f unused "$(compile models/spread.S)" 2>/dev/null
        assert_equal "$(query function '[.regions[] | [.name, .calls, .min, .median, .max]] | sort')" \
            '[["steady",9,2,2,2],["unused",0,0,0,0],["work",10,3,11,201]]'
    done
    assert_equal "$(query function '[.regions[] | select(.name == "work").histogram[].from]')" \
        '[3,5,7,9,11,13,15,17,19,201]'
    run -0 optally report "$PROFILE"
    assert_contains "$output" 'All 9 calls of steady took 2 instructions.'
    assert_matches "$output" '^ +201 +1 +10.0%'
}

@test "--per-call follows --skip and --calls, and spreads add up over profiles" {
    program=$(compile models/spread.S)
    for engine in $ENGINES; do
        count "$engine" --per-call -f work --skip 2 --calls 3 "$program"
        assert_equal "$(query function '.regions[0] | [.min, .median, .max]')" '[11,13,15]'
    done
    optally -q --per-call -f work --skip 8 -o last.json "$program"
    assert_equal "$(optally report "$PROFILE" last.json --format json | jq -c '.regions[0] | [.min, .median, .max]')" \
        '[3,13,201]'
}

@test "--per-call without a region says so" {
    run -0 optally -q --per-call "$(compile models/spread.S)"
    assert_contains "$output" 'add -f'
}
