#!/usr/bin/env bats
# --cache-sim: the caches, the branch predictor and cycles_estimate.

load helpers
load cases

setup() {
    CACHES=$(compile models/caches.S)
    cd "$BATS_TEST_TMPDIR" || return
}

# misses FUNCTION: I1, D1 read, D1 write, LL read and LL write.
misses() {
    optally report "$PROFILE" --format csv --by function \
        --show l1i_misses,l1d_read_misses,l1d_write_misses,ll_read_misses,ll_write_misses | sed -n "s/^$1,//p"
}

@test "misses are those of a set-associative cache that drops the least recently used line" {
    for engine in $ENGINES; do
        count "$engine" --cache-sim "$CACHES"
        assert_equal "$(misses fits)" 1,8,0,8,0
        assert_equal "$(misses again)" 1,0,0,0,0
        assert_equal "$(misses thrashes)" 1,90,0,9,0
        assert_equal "$(misses writes)" 1,0,10,0,10
        assert_equal "$(misses updates)" 1,10,0,10,0
        assert_equal "$(misses straddles)" 1,5,0,5,0
        assert_equal "$(misses copies)" 1,101,100,101,100
        assert_equal "$(misses copies_down)" 1,0,100,0,100
    done
}

@test "the geometry can be set, and is saved and shown" {
    count fast --D1 64K,16,64 "$CACHES"
    assert_equal "$(misses thrashes)" 1,9,0,9,0
    count fast --D1=16384,4,32 --LL=12288,3,64 "$CACHES"
    assert_equal "$(misses fits)" 1,80,0,80,0
    assert_equal "$(misses writes)" 1,0,20,0,10
    assert_contains "$(optally report "$PROFILE")" \
        'Modelled, not measured, with --I1 32768,8,64 --D1 16384,4,32 --LL 12288,3,64'
    assert_contains "$(optally report "$PROFILE" --format markdown)" 'Modelled, not measured'
    assert_equal "$(query function '[.runs[0].cache_sim.D1.ways, (.modelled | index("ll_misses") != null)]')" '[4,true]'
}

@test "--cache host takes the kernel's figures, under those that are given" {
    first=/sys/devices/system/cpu/cpu0/cache/index0
    [[ -r $first/size ]] || skip 'the kernel does not list the caches'
    count fast --LL 1M,4,64 --cache host "$CACHES"
    assert_equal "$(query function '.runs[0].cache_sim | "\(.D1.size / 1024)K \(.LL.size)"')" "$(<$first/size) 1048576"
}

@test "what runs before a region warms its caches, unless --cold-caches" {
    for engine in $ENGINES; do
        count "$engine" --cache-sim -f again "$CACHES"
        assert_equal "$(misses again)" 1,0,0,0,0
        assert_equal "$(misses fits)" ''
        run -0 count "$engine" --cold-caches -f again "$CACHES"
        assert_contains "$output" 'saw only the regions'
        assert_equal "$(misses again)" 1,8,0,8,0
    done
}

@test "the predictor learns patterns, and misses about half of random outcomes" {
    for engine in $ENGINES; do
        count "$engine" --cache-sim "$(compile models/branches.S)"
        assert_equal "$(query function '[.rows[] | select(.function | test("random")).branch_misses
            | . > 850 and . < 1150]')" '[true,true]'
        assert_equal "$(query function '[.rows[] | select(.function | test("regular")).branch_misses < 30]')" '[true,true]'
    done
}

@test "cycles_estimate follows its formula, with the user's costs" {
    # shellcheck disable=SC2016
    formula='[.totals, .rows[] | .cycles_estimate == $i * .instructions + $l1 * (.l1i_misses + .l1d_misses)
        + $ll * .ll_misses + $b * .branch_misses] | unique'
    count fast --cache-sim "$CACHES"
    assert_equal "$(query function "1 as \$i | 10 as \$l1 | 100 as \$ll | 10 as \$b | $formula")" '[true]'
    count fast --costs instruction=2,ll_miss=300 --costs branch_miss=0 "$CACHES"
    assert_equal "$(query address "2 as \$i | 10 as \$l1 | 300 as \$ll | 0 as \$b | $formula")" '[true]'
}

@test "without the option there are no modelled events, and sums say what they lack" {
    optally -q -o plain.json "$CACHES"
    assert_equal "$(optally report plain.json --format json | jq -c '[.totals, .rows[0] | has("l1d_misses")]')" '[false,false]'
    run -125 optally report plain.json --show l1d_misses
    assert_contains "$output" 'without --cache-sim'
    count fast --cache-sim "$CACHES"
    assert_contains "$(optally report plain.json "$PROFILE")" 'only some of these profiles'
    assert_equal "$(optally report "$PROFILE" "$PROFILE" --by function --show l1d_misses --format csv | grep thrashes)" \
        thrashes,180
}

@test "impossible settings are refused before the run" {
    while read -r option value cause; do
        run -125 optally "$option" "$value" touch ran
        assert_contains "$output" "$cause"
    done <<'END'
--D1 32768 three numbers
--D1 32768,0,64 three numbers
--I1 32768,8,-64 three numbers
--LL 32768,8,48 power of two
--LL 1000,8,64 multiple of ways x line
--LL 64,9223372036854775808,64 multiple of ways x line
--D1 24576,8,64 number of sets
--LL 4096M,16,64 at most 2048M
--cache mine choose from default, host
--costs l1_mis=3 did you mean l1_miss?
--costs ll_miss=0.5 whole cycles
END
    [[ ! -e ran ]]
}

@test "the engines agree at every address, with signals and forks too" {
    for source in models/{signals,fork,branches,tail_calls}.S signals/{fault,retry}.S counting/rep_bytes.S; do
        program=$(compile "$source")
        for engine in step fast; do
            count "$engine" --I1 128,2,32 --D1 256,2,32 --LL 512,2,64 --call-graph "$program"
            query address .rows >"$engine"
        done
        diff step fast
    done
}

@test "the engines agree where hot blocks share a record, wherever a signal cuts that short" {
    program=$(compile models/joined_blocks.S)
    for caches in '--I1 128,1,64 --D1 256,2,64' '--I1 32768,8,64 --D1 512,4,64' '--I1 64,2,32 --D1 256,2,32'; do
        count step $caches --LL 1024,2,64 "$program"
        query address .rows >step
        for hooks in '' '--test-interrupt-after 150'; do
            run -0 count fast $caches --LL 1024,2,64 --test-all-hot $hooks --engine-stats "$program"
            assert_statistics "$output" '.layouts.with_records > 0'
            query address .rows | diff step -
        done
    done
}

# like_reference PROGRAM ENGINE...: the totals are those of a plain model that follows the trace.
like_reference() {
    local program=$1
    optally trace --memory --format jsonl -o trace "$program"
    for caches in '256,2,64 4096,8,64 8192,4,32' '1024,8,64 512,2,64 4096,4,128'; do
        read -r i1 d1 ll <<<"$caches"
        expected=$(python3 -B "$ROOT/tests/cache_reference.py" "$program" "$i1" "$d1" "$ll" <trace)
        for engine in "${@:2}"; do
            # shellcheck disable=SC2086
            count $engine --I1 "$i1" --D1 "$d1" --LL "$ll" "$program"
            assert_equal "$(query function '.totals
                | "\(.l1i_misses) \(.l1d_misses) \(.ll_misses) \(.branch_misses)"')" "$expected"
        done
    done
}

@test "hot code misses just as in a plain model that follows the trace" {
    like_reference "$(compile models/hot_misses.S)" step fast 'fast --test-all-hot'
}

@test "so do inlined calls, and code whose successors change after it has been compiled" {
    like_reference "$(compile models/inlined_calls.S)" step 'fast --test-all-hot --call-graph'
    like_reference "$(compile models/inlined_calls.S -DROUNDS=12288)" fast 'fast --test-all-hot'
}

@test "so does a superblock with thousands of accesses" {
    like_reference "$(compile models/deep_frames.S)" step 'fast --test-all-hot'
}

@test "the misses are the same where no memory may be writable and executable" {
    # PR_SET_MDWE with PR_MDWE_REFUSE_EXEC_GAIN, which Linux has had since 6.3.
    refusing='import ctypes, os, sys
ctypes.CDLL(None).prctl(65, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0 or sys.exit(77)
os.execvp(sys.argv[1], sys.argv[1:])'
    python3 -c "$refusing" true || skip "the kernel cannot refuse such memory"
    program=$(compile models/hot_misses.S)
    count fast --cache-sim "$program"
    query address .rows >compiled
    rm "$PROFILE"
    limited python3 -c "$refusing" "$OPTALLY" -q --engine step --cache-sim -o "$PROFILE" "$program"
    query address .rows | diff compiled -
}

# near_cachegrind PROGRAM [ARG...]: D1 and LL misses are within 2% of cachegrind's.
near_cachegrind() {
    local caches=('--I1=32768,8,64' '--D1=32768,8,64' '--LL=262144,8,64') theirs
    limited valgrind -q --tool=cachegrind --cache-sim=yes "${caches[@]}" --cachegrind-out-file=misses.out "$@" >/dev/null 2>&1
    # Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw
    theirs=$(awk '/^summary:/ { print "[" $6 + $9 "," $4 + $7 + $10 "]" }' misses.out)
    count fast "${caches[@]}" "$@" >/dev/null
    query function "$theirs as \$theirs | [.totals.l1d_misses, .totals.ll_misses] as \$ours
        | if all(0, 1; (\$ours[.] / \$theirs[.] - 1 | fabs) < 0.02) then empty
          else \"\(\$ours) is not near \(\$theirs)\" | halt_error end"
}

@test "misses are within 2% of cachegrind's on the matrix sample" {
    gcc -O2 "$ROOT/samples/matrix_walk.c" -o matrix_walk
    near_cachegrind ./matrix_walk 1000
    assert_equal "$(query function '[.rows[] | select(.function | test("sum_by")) | .l1d_misses / 62500 | round] | sort')" '[1,16]'
}

@test "misses are within 2% of cachegrind's on gzip" {
    lengthy
    python3 -c 'import random; random.seed(1); print(*random.choices(range(9999), k=400000))' >numbers
    near_cachegrind gzip -c numbers
}
