#!/usr/bin/env bats
# Profiles that have been saved must open for ever. The figures follow from data/profile-v1-full.S.

load helpers

FULL=$ROOT/tests/data/profile-v1-full.json

@test "version 1: every instruction's line, counts, misses and calls" {
    assert_equal "$(optally report "$FULL" --format csv --by address,line,thread --show \
        instructions,bytes_read,taken_branches,l1i_misses,l1d_read_misses,l1d_write_misses,ll_misses,branch_misses,calls,inclusive |
        tail -n +2 | cut -d , -f 1,4,6-16 | sort)" \
        "0x401040,19,3,48,0,1,1,0,2,0,3,3,work
0x401048,20,6,0,0,0,0,0,0,0,0,36,work
0x40104d,21,6,0,0,0,0,0,0,0,0,6,work
0x401050,22,6,0,3,0,0,0,0,3,0,6,work
0x401052,23,3,24,0,0,0,0,0,0,0,3,work
0x401080,29,6,0,0,1,0,0,1,0,6,6,copy
0x401085,30,6,0,0,0,0,0,0,0,0,6,copy
0x40108a,31,6,0,0,0,0,0,0,0,0,6,copy
0x40108f,32,6,768,0,0,1,2,3,0,0,6,copy
0x401091,33,6,48,0,0,0,0,0,0,0,6,copy"
}

@test "version 1: the run, the model, the region's spread, the calls and the stacks" {
    report=$(optally report "$FULL" --format json --by file,object,process)
    member() { jq -c "$1" <<<"$report"; }
    assert_equal "$(member '.rows[] | [.file, .object, .command, .host]')" '["profile-v1-full.S","full","./full","example"]'
    assert_equal "$(member '.runs[] | [.command, .scope, .engine, .cpu, .exit_status, [.cache_sim[][]]]')" \
        '[["./full"],"-f work","fast","Example CPU",0,[32768,8,64,16384,4,64,8388608,16,64,1,10,200,10]]'
    assert_equal "$(member .totals.cycles_estimate)" $((54 + 10 * 6 + 200 * 6 + 10 * 3))
    assert_equal "$(member '.regions[] | [.name, .calls, .instructions, .min, .median, .max, [.histogram[].from]]')" \
        '["work",3,54,10,18,26,[10,18,26]]'
    assert_equal "$(member '[.call_graph[] | [.caller, .callee, .calls, .inclusive]]')" \
        '[[null,"work",3,54],["work","copy",6,30]]'
    assert_equal "$(optally report "$FULL" --format folded)" $'work 24\nwork;copy 30'
}

# Saved from programs/inlining/kernel.c, built with gcc -O1 -g and counted with -f kernel.
@test "version 1: inlined calls" {
    figures() {
        optally report "$ROOT/tests/data/profile-v1-inlined.json" --format csv -m addsd,mulsd --show flops_dp "$@" |
            tail -n +2 | xargs
    }
    assert_equal "$(figures --by inlined)" 'multiply_add,2000 halve,500 record,500'
    assert_equal "$(figures --by line --inline caller)" \
        'kernel.c,22,2000,500 kernel.c,11,500,500 kernel.c,23,500,500'
}

@test "every section adds up over profiles" {
    report=$(optally report "$FULL" "$FULL" --format json --by function)
    assert_equal "$(jq -c '[.totals.ll_misses, .rows[].inclusive, .call_graph[].calls, .regions[].histogram[].calls]' <<<"$report")" \
        '[12,60,108,6,12,2,2,2]'
    assert_equal "$(optally report "$FULL" "$FULL" --format folded)" $'work 48\nwork;copy 60'
}

# with_crowded_members PYTHON: the full profile, changed by that statement; `crowd` has many values.
with_crowded_members() {
    python3 -c 'import json, sys
profile, crowd = json.load(open(sys.argv[1])), [{"\"]:": [0, "\\"]}] * 40000
exec(sys.argv[2])
json.dump(profile, open("crowded.json", "w"))' "$FULL" "$1"
}

@test "members with very many values are ignored if unknown, at any depth, and read if known" {
    cd "$BATS_TEST_TMPDIR"
    with_crowded_members 'profile["later"] = profile["runs"][0]["processes"][0]["later"] = crowd'
    assert_equal "$(optally report crowded.json --by address,thread)" "$(optally report "$FULL" --by address,thread)"

    with_crowded_members 'profile["notes"] = ["one, of many"] * 70000 + ["the last"]'
    assert_equal "$(optally report crowded.json --format json | jq -r '.warnings[-1]')" 'the last'

    sed -i 's/"the last"/the last/' crowded.json
    run -125 optally report crowded.json
    assert_contains "$output" 'is damaged (in its notes)'
}

@test "a profile with more behind a NUL is damaged, whether its members are crowded or not" {
    cd "$BATS_TEST_TMPDIR"
    with_crowded_members 'profile["later"] = crowd'
    for whole in "$FULL" crowded.json; do
        { cat "$whole" && printf '\0more'; } >longer.json
        run -125 optally report longer.json
        assert_contains "$output" 'is damaged'
    done
}
