#!/usr/bin/env bats
# Source lines and optally annotate, against arithmetic, gcov and objdump.

load helpers

setup_file() {
    LOOPS=$(compile annotate/loops.c) MIX=$(compile report/mix.S)
    export LOOPS MIX SAVED=$BATS_FILE_TMPDIR
    optally -q -f main -o "$SAVED/loops.json" "$LOOPS"
    optally -q -o "$SAVED/mix.json" "$MIX"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# margin TEXT: the numbers before the source line that has this text, from $output.
margin() {
    grep -F -- "$1" <<<"$output" | head -n 1 | tr -d , | xargs | grep -oE '^([0-9]+ |scalar )*' | xargs
}

# runs_in PROFILE SOURCE TEXT...
runs_in() {
    local text
    for text in "${@:3}"; do
        optally report "$1" --by line --format json | jq --arg file "$2" \
            --argjson line "$(grep -nF "$text" "$2" | cut -d : -f 1)" \
            '.rows[] | select(.file == $file and .line == $line).runs'
    done | xargs
}

# gcov_runs SOURCE TEXT...: of a program that was built with --coverage, and has run.
gcov_runs() {
    local text
    for text in "${@:2}"; do
        gcov --stdout ./*.gcda | grep -F "$text" | cut -d : -f 1
    done | xargs
}

@test "C lines run as often as arithmetic and gcov say" {
    source=$PROGRAMS/annotate/loops.c
    texts=('// call' '// outer' '// single body' '// inner' '// double body')
    expected="3 $((3 * 8)) $((3 * 7)) $((3 * 7 * 6)) $((3 * 7 * 5))"
    for engine in step fast; do
        for flags in -gdwarf-4 '-gdwarf-5 -gz'; do
            for compiler in gcc clang; do
                # shellcheck disable=SC2086
                $compiler -O0 $flags "$source" -o loops
                optally -q --engine $engine -f main -o profile ./loops
                assert_equal "$(runs_in profile "$source" "${texts[@]}")" "$expected"
            done
        done
    done
    gcc -O0 --coverage "$source" -o covered && ./covered
    assert_equal "$(gcov_runs "$source" "${texts[@]}")" "$expected"
}

@test "the Fortran sample's lines run as often as arithmetic and gcov say" {
    source=$ROOT/samples/heat.f90
    texts=('next(i) = ' 'total = total + ')
    gfortran -O0 -g "$source" -o heat
    optally -q --engine step -f energy -o profile ./heat
    assert_equal "$(runs_in profile "$source" "${texts[1]}")" 200
    optally -q -f diffuse -f energy -o profile ./heat
    assert_equal "$(runs_in profile "$source" "${texts[@]}")" "$((10 * 200)) 200"
    gfortran -O0 --coverage "$source" -o covered && ./covered
    # gfortran gives a loop's exit, which has no instruction, the last line of its body.
    assert_equal "$(gcov_runs "$source" "${texts[@]}")" "$((10 * 200 + 10)) $((200 + 1))"

    run -0 optally annotate profile --show flops_sp,flops_dp
    assert_equal "$(margin 'next(i) = ')" "2000 $((4 * 2000)) 0 18"
    assert_equal "$(margin 'total = total + ')" "200 0 $((2 * 200)) 29"
    run -0 optally annotate profile rod::energy
    [[ $output == *'cell * cell'* && $output != *'next(i)'* ]]
}

@test "source has runs, instructions, loads, stores, FLOPs and their width" {
    run -0 optally annotate "$SAVED/mix.json"
    assert_contains "$output" 'runs  instructions  loads  stores  flops_sp  flops_dp  width'
    assert_equal "$(margin 'movsd from')" '300 300 300 0 0 0 19'
    assert_equal "$(margin mulpd)" '300 300 0 0 0 600 128 20'
    assert_equal "$(margin addss)" '300 300 0 0 300 0 scalar 21'
    assert_equal "$(margin 'call scale')" '3 3 0 3 0 0 7'
    assert_contains "$output" '1,525 instructions (100.0%); FLOPs by width: 33.3% scalar, 66.7% 128-bit'
}

@test "what never ran is folded, and every line is accounted for" {
    run -0 optally annotate "$SAVED/loops.json" loops.c
    [[ $output == *'// not called'* && $output != *'far from what runs'* ]]
    assert_equal "$(margin '// not called')" 31
    for context in 0 1 2 5 100; do
        optally annotate "$SAVED/loops.json" loops.c --show loads -C $context >listing
        column=$(awk '/ line  source/ { print index($0, " line  source") }' listing)
        assert_equal "$(sed '1,/ line  source/d' listing | cut -c "$column-" |
            awk '$1 == "..." { sum += substr($2, 2) } $1 ~ /^[0-9]+$/ && $1 != ++sum { exit } END { print sum }')" \
            "$(wc -l <"$PROGRAMS/annotate/loops.c")"
    done
}

@test "assembly has objdump's addresses, counts and targets, under its source lines" {
    run -0 optally annotate --asm "$SAVED/mix.json"
    assert_equal "$(grep -oE '^ *[0-9]+ +0x[0-9a-f]+' <<<"$output" | sed 's/.*0x//' | sort)" \
        "$(objdump -d --insn-width=15 "$MIX" | sed -n 's/^ *\([0-9a-f]*\):.*/\1/p')"
    assert_equal "$(awk '$2 ~ /^0x/ { sum += $1 } END { print sum }' <<<"$output")" 1525
    assert_contains "$(grep -A 1 'mix.S:20  mulpd %xmm1, %xmm0' <<<"$output")" 'mulpd xmm0, xmm1'
    assert_contains "$output" '<scale>'
    assert_contains "$output" "# taken $((3 * 99))"
    assert_contains "$output" '# iterations 64'
    assert_contains "$(optally annotate --asm --syntax att "$SAVED/mix.json" copy)" '%rsi'
    assert_contains "$(optally annotate --asm "$SAVED/loops.json" main)" 'bytes never ran'
}

@test "a function or a file is chosen by name, glob, object or path" {
    for name in fill 'f?l*' loops:fill; do
        run -0 optally annotate "$SAVED/loops.json" "$name"
        [[ $output == *'// double body'* && $output != *'// call'* ]]
    done
    for name in loops.c annotate/loops.c '*.c' "$PROGRAMS/annotate/loops.c"; do
        run -0 optally annotate "$SAVED/loops.json" --asm "$name"
        [[ $output == *'fill in loops'* && $output == *'main in loops'* ]]
    done
    run -125 optally annotate "$SAVED/loops.json" fil
    assert_contains "$output" 'did you mean fill'
    run -125 optally annotate "$SAVED/loops.json" oops.c
}

@test "C++ and Rust functions are found by their short names, with their parts" {
    objcopy --redefine-sym scale=_ZN3geo5twiceIiEET_S1_.isra.0 \
        --redefine-sym copy=_ZN4demo4walk17h0123456789abcdefE "$MIX" mangled
    optally -q -o mangled.json ./mangled
    for name in twice geo::twice 'geo::twice<int>' 'geo::twice<int>(int)' _ZN3geo5twiceIiEET_S1_; do
        assert_contains "$(optally annotate --asm mangled.json "$name")" 'in mangled: 1,506 instructions'
    done
    assert_contains "$(optally annotate --asm mangled.json walk)" 'demo::walk in mangled: 5 instructions'
    run -125 optally annotate mangled.json 'geo::twice<long>'
}

@test "on a terminal, lines fit" {
    COLUMNS=90 NO_COLOR=1 limited script -qec '"$OPTALLY" annotate "$SAVED/loops.json" fill' /dev/null >screen </dev/null
    assert_contains "$(<screen)" 'for (int i'
    assert_equal "$(sed '1,/ line  source/d' screen | tr -d '\r' | awk 'length > 90')" ''
}

# Counts a copy of mix.S that lies in src.
count_copy() {
    mkdir -p src
    "${@:-cat}" <"$PROGRAMS/report/mix.S" >src/mix.S
    gcc -g -nostdlib -static src/mix.S -o mix
    optally -q -o mix.json ./mix
}

@test "source that has moved is said so, and found with --source-dir" {
    count_copy
    mkdir -p elsewhere wrong && mv src elsewhere && echo other >wrong/mix.S
    run -0 optally annotate mix.json
    assert_contains "$output" 'src/mix.S; if it has moved, name the directory that holds it with --source-dir'
    assert_contains "$(xargs <<<"$output")" '300 300 0 0 0 600 128 20'
    for folder in elsewhere elsewhere/src; do
        run -0 optally annotate mix.json --source-dir wrong --source-dir $folder
        [[ $output == *mulpd* && $output != *warning* ]]
    done
    optally -q -o later.json ./mix
    assert_contains "$(optally annotate later.json)" 'with --source-dir'
    assert_contains "$(optally annotate later.json --source-dir elsewhere)" 'mulpd %xmm1'
}

@test "source that has changed is said so, but other line ends are no change" {
    count_copy
    cp -r src old
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' old/mix.S | head -c -2; } >src/mix.S
    assert_equal "$(optally annotate mix.json)" "$(optally annotate mix.json --source-dir old | sed "s|^old/|$(pwd -P)/src/|")"
    head -n 5 old/mix.S >src/mix.S
    for kind in --source --asm; do
        assert_contains "$(optally annotate $kind mix.json)" 'src/mix.S has changed since it was counted'
    done
    touch -d '1 hour ago' mix
    optally -q -o stale.json ./mix
    assert_contains "$(optally annotate stale.json)" 'is newer than the program'
    [[ $(optally annotate stale.json --source-dir old) != *warning* ]]
}

@test "source text cannot drive the terminal" {
    count_copy sed $'s|mulpd.*|&\t// \e[2J caf\xe9|'
    assert_contains "$(optally annotate mix.json)" 'mulpd %xmm1, %xmm0  // \x1b[2J caf\xe9'
}

@test "without lines it shows assembly and says how to get them" {
    strip --strip-debug -o bare "$MIX"
    optally -q -o bare.json ./bare
    run -0 optally annotate bare.json scale
    assert_contains "$output" 'mulpd xmm0, xmm1'
    assert_contains "$output" 'no line information for scale; compile with -g'
    run -125 optally annotate --source bare.json
    assert_contains "$output" 'no line information for bare (100.0% of the instructions); compile with -g'
}

@test "lines come from a separate debug file" {
    objcopy --only-keep-debug --compress-debug-sections "$MIX" mix.debug
    objcopy --strip-all --add-gnu-debuglink=mix.debug "$MIX" mix
    optally -q -o mix.json ./mix
    run -0 optally annotate mix.json scale
    assert_equal "$(margin mulpd)" '300 300 0 0 0 600 128 20'
}

@test "generated code is named from the perf map" {
    program=$(compile annotate/perf_map.c)
    for engine in step fast; do
        map=$(optally -q --engine $engine -f call_it -o profile "$program")
        rm "$map"
        assert_contains "$(optally annotate --asm profile 'JS:*')" \
            'JS:*hot app.js:12 in [generated]: 5 instructions'
    done
}

@test "a line shows what its calls cost, and its misses" {
    optally -q --call-graph --cache-sim -o mix.json "$MIX"
    run -0 optally annotate mix.json
    assert_contains "$output" 'Modelled, not measured'
    assert_contains "$output" 'instructions  inclusive'
    assert_contains "$output" 'l1d_misses  ll_misses'
    run -0 optally annotate mix.json --show inclusive,l1d_read_misses
    assert_equal "$(margin 'call scale')" "3 $((3 + 1506)) 0 7"
    assert_equal "$(margin 'movsd from')" '300 300 1 19'
}

# refused CAUSE ARGUMENT...
refused() {
    run -125 --separate-stderr optally annotate "${@:2}"
    assert_equal "$output" ''
    assert_contains "$stderr" "$1"
}

@test "wrong use gets one message" {
    refused 'no profile to annotate'
    refused 'not an optally profile' "$MIX"
    refused 'not both' --source --asm "$SAVED/mix.json"
    refused 'one function or file' "$SAVED/mix.json" scale copy
    refused 'whole number' -C many "$SAVED/mix.json"
    refused 'is none' --source-dir missing "$SAVED/mix.json"
    refused 'without --cache-sim' --show ll_misses "$SAVED/mix.json"
    refused 'matches -m' -m cpuid "$SAVED/mix.json"
    run -125 bash -c '"$OPTALLY" annotate "$SAVED/mix.json" >/dev/full'
}
