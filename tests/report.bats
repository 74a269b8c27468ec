#!/usr/bin/env bats
# Views of saved profiles. The figures are worked out in programs/report/mix.S.

load helpers

setup_file() {
    MIX=$(compile report/mix.S)
    export MIX PROFILE=$BATS_FILE_TMPDIR/mix.json
    optally -q -o "$PROFILE" "$MIX"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# query FILTER [ARGUMENT...]
query() {
    optally report --format json "${@:2}" | jq -c "$1"
}

line_of() {
    grep -n "$1" "$PROGRAMS/report/mix.S" | cut -d : -f 1
}

@test "totals hold every event" {
    assert_equal "$(query '.totals | [.instructions, .loads, .stores, .memory_instructions]' "$PROFILE")" \
        "[1525,$((300 + 4 + 1)),$((4 + 1)),$((300 + 4 + 4 + 1))]"
    assert_equal "$(query '.totals | [.bytes_read, .bytes_written]' "$PROFILE")" \
        "[$((304 * 8 + 64)),$((4 * 8 + 64))]"
    assert_equal "$(query '.totals | [.branches, .conditional_branches, .taken_branches]' "$PROFILE")" \
        "[$((303 + 8)),303,$((3 * 99 + 2))]"
    assert_equal "$(query '.totals | [.flops_sp, .flops_dp, .flops_scalar, .flops_128]' "$PROFILE")" \
        '[300,600,300,600]'
    assert_equal "$(query .regions "$PROFILE")" '[]'
}

@test "the default view has the totals, the mnemonics and the functions" {
    run -0 optally report "$PROFILE"
    assert_contains "${lines[0]}" 'mix exited with status 0'
    assert_contains "$output" '1,525 instructions'
    assert_contains "$output" '303  19.9%  ############  dec'
    assert_contains "$output" '1,506  98.8%  ############  scale'
}

@test "a row has its keys and the standard events, or those of --show" {
    assert_equal "$(query '.rows[0] | keys_unsorted | join(" ")' "$PROFILE" --by function,isa)" \
        '"function isa instructions loads stores memory_instructions bytes_read bytes_written branches flops_sp flops_dp"'
    assert_equal "$(query .rows "$PROFILE" --by function --show stores --top 1)" \
        '[{"function":"_start","stores":4}]'
}

@test "addresses are objdump's" {
    address=0x$(objdump -d "$MIX" | sed -n 's/^ *\([0-9a-f]*\):.*mulpd.*/\1/p')
    assert_equal "$(query '.rows[] | [.address, .object, .instructions]' "$PROFILE" --by address -m mulpd)" \
        "[\"$address\",\"mix\",300]"
    assert_contains "$(optally report "$PROFILE" --by address)" "$address  mulpd xmm0, xmm1"
}

@test "lines have their runs" {
    assert_equal "$(query '.rows[] | [.file, .line, .runs]' "$PROFILE" --by line -m mulpd)" \
        "[\"$PROGRAMS/report/mix.S\",$(line_of mulpd),300]"
}

@test "without lines the report says how to get them" {
    strip --strip-debug -o bare "$MIX"
    optally -q -o bare.json ./bare
    run -0 optally report bare.json --by line
    assert_contains "$output" 'no line information for bare (100.0% of the instructions); compile with -g'
    run -0 --separate-stderr optally report bare.json --by file --format csv --show instructions
    assert_equal "$output" $'file,instructions\n(unknown),1525'
    assert_contains "$stderr" 'no line information'
}

@test "-m selects in any case and in objdump's spelling, and keeps the whole in view" {
    assert_equal "$(query '[.totals, .unfiltered_totals | .instructions]' "$PROFILE" -m JNE -m 'mul*,addss')" \
        '[903,1525]'
}

@test "CSV and Markdown have the same rows" {
    assert_equal "$(optally report "$PROFILE" --by width --show flops_dp,flops_sp --format csv)" \
        $'width,flops_dp,flops_sp\n128,600,0\nnone,0,0\nscalar,0,300'
    assert_contains "$(optally report "$PROFILE" --by function --format markdown)" \
        $'| instructions | share | function |\n| --: | --: | --- |\n| 1,506 | 98.8% | scale |'
}

@test "text stops at 20 rows, and the other formats do not" {
    optally report "$PROFILE" "$PROFILE" --by address,process >text
    assert_equal "$(grep -c ' 0x40' text)" 20
    assert_contains "$(<text)" '20 more'
    assert_equal "$(query '.rows | length' "$PROFILE" "$PROFILE" --by address,process)" 40
}

@test "profiles add up, and differing scopes are pointed out" {
    optally -q -f scale -o scale.json "$MIX"
    assert_equal "$(query '[.regions[] | .name, .calls, .instructions]' scale.json scale.json)" \
        '["scale",6,3012]'
    assert_equal "$(query '[.rows[] | .instructions, .profile]' "$PROFILE" scale.json --by process)" \
        "[1525,\"$PROFILE\",1506,\"scale.json\"]"
    assert_contains "$(optally report "$PROFILE" scale.json)" 'different scopes'
}

@test "two builds with the same code keep their own names" {
    objcopy -R .note.gnu.build-id "$MIX" app
    optally -q -o old.json ./app
    objcopy --redefine-sym scale=grow app
    optally -q -o new.json ./app
    assert_equal "$(query '[.rows[] | .function, .instructions]' old.json new.json --by function --top 2)" \
        '["grow",1506,"scale",1506]'
}

@test "a profile outlives its program, and keeps names that are not UTF-8" {
    objcopy --redefine-sym scale=$'=sc\xe4le\e[2J' "$MIX" $'m\xefx'
    optally -q -o odd.json ./$'m\xefx'
    rm $'m\xefx'
    assert_contains "$(optally report odd.json)" '=sc\xe4le\x1b[2J  m\xefx'
    assert_contains "$(optally report odd.json --by function --format csv)" "'=sc\\xe4le\\x1b[2J,1506,"
    assert_equal "$(query '.rows[0].function' odd.json --by function)" '"=sc\\xe4le\u001b[2J"'
}

@test "a profile records the state of its source files" {
    assert_equal "$(jq -r '.sources[0].sha256' "$PROFILE")" \
        "$(sha256sum <"$PROGRAMS/report/mix.S" | cut -d ' ' -f 1)"
    cp "$PROGRAMS/report/mix.S" .
    gcc -g -nostdlib -static mix.S -o old
    touch -d '1 hour ago' old
    optally -q -o old.json ./old
    assert_equal "$(jq '.sources[0].stale' old.json)" true
}

@test "format version 1 still opens, re-indented, with CRLF and from a pipe too" {
    old=$ROOT/tests/data/profile-v1.json
    filter='[.rows[0] | .function, .file, .line, .runs, .flops_dp]'
    expected='["scale","mix.S",20,300,600]'
    assert_equal "$(query "$filter" "$old" --by function,line -m mulpd)" "$expected"
    assert_equal "$(query "$filter" <(jq -S --tab . "$old" | sed 's/$/\r/') --by function,line -m mulpd)" \
        "$expected"
}

# refused CAUSE ARGUMENT...
refused() {
    run -125 --separate-stderr optally report "${@:2}"
    assert_equal "$output" ''
    assert_equal "$(wc -l <<<"$stderr")" 1
    assert_contains "$stderr" "$1"
}

@test "what is not a whole profile gets one message" {
    head -c 300 "$PROFILE" >short.json
    jq '.version = 99' "$PROFILE" >newer.json
    optally report "$PROFILE" --format json >report.json
    refused 'short.json is truncated' "$PROFILE" short.json
    refused 'use a newer optally' newer.json
    refused 'is a report, not a profile' report.json
    refused 'not an optally profile' "$MIX"
    refused 'not an optally profile' /dev/zero
    refused 'is empty' /dev/null
    refused 'No such file' missing.json
    refused 'Is a directory' .
    refused 'no profile to show'
}

@test "a report that cannot be written is an error" {
    status=0
    optally report "$PROFILE" >/dev/full 2>errors || status=$?
    assert_equal "$status" 125
    assert_contains "$(<errors)" 'No space left'
}
