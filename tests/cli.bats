#!/usr/bin/env bats
# The command line: options, outputs, exit statuses and the terminal.

load helpers

setup() {
    MIX=$(compile report/mix.S)
    cd "$BATS_TEST_TMPDIR" || return
}

# refused CAUSE ARGUMENT...: one message, before the program has run.
refused() {
    run -125 optally "${@:2}" touch ran
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "$1"
    [[ ! -e ran ]]
}

# on_terminal COLUMNS ARGUMENT...: what optally writes to a terminal of 24 lines.
on_terminal() {
    SHELL=$BASH TERM=xterm limited env -u COLUMNS script -qec \
        "stty cols $1 rows 24; $(printf '%q ' "$OPTALLY" "${@:2}")" /dev/null </dev/null | tr -d '\r'
}

@test "every command has help with examples, and there is a version" {
    assert_equal "$(optally --version)" 'optally 0.1.0'
    commands=$(optally --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    assert_contains "$commands" report
    for command in $commands; do
        assert_contains "$(optally "$command" --help)" $'Examples:\n  '
        assert_equal "$(optally help "$command")" "$(optally "$command" --help)"
    done
}

@test "help leaves out what a command refuses or never shows" {
    while read -r command words; do
        help=$(optally "$command" --help)
        for word in $words; do
            assert_contains "$(optally count --help)" "$word"
            assert_equal "$(grep -F -e "$word" <<<"$help")" ''
        done
    done <<END
time --all-threads --cache-sim --call-graph --per-call
trace --calls-of --cache-sim --call-graph --per-call
diff --pid --duration --per-call --calls-of callgrind folded
stat --call-graph --per-call
END
}

@test "help that cannot be written is an error" {
    to_full_disk() { optally "$@" >/dev/full; }
    run -125 to_full_disk --help
    assert_contains "$output" 'No space left'
    run -125 to_full_disk stat --list
    assert_contains "$output" 'No space left'
}

@test "the report goes to stderr, and the program keeps its streams and its status" {
    run -3 --separate-stderr optally sh -c 'cat; exit 3' <<<hello
    assert_equal "$output" hello
    assert_contains "$stderr" 'exited with status 3'
}

@test "-q leaves nothing on stderr but warnings" {
    for command in count stat time; do
        run -0 optally "$command" -q -f scale "$MIX"
        assert_equal "$(grep -v '^optally: warning: ' <<<"$output")" ''
    done
    optally time -q --format json -o times.json -f scale "$MIX"
    assert_equal "$(jq '.regions[0].instructions' times.json)" 1506
}

@test "options end at the program's name" {
    assert_equal "$(optally -q printf '%s ' -q --help -- -o 2>&1)" '-q --help -- -o '
    assert_equal "$(optally count -q -- printf '%s ' -- --top 2>&1)" '-- --top '
    cp "$MIX" ./-mix
    PATH=$PWD:$PATH optally -q -- -mix
}

@test "a crash still gets its report" {
    run -139 optally "$(compile report/crash.S)"
    assert_contains "$output" 'was killed by SIGSEGV'
    assert_contains "$output" '2 instructions'
}

@test "JSON on stderr is the only thing there, warnings included" {
    optally -f copy --skip 1 --format json "$MIX" 2>report.json
    assert_equal "$(jq -c '[.regions[0].calls, (.warnings | length > 0)]' report.json)" '[0,true]'
}

@test "a misspelt value gets the choices" {
    refused 'did you mean function?' --by fucntion
    refused 'did you mean flops_dp?' --show flop_dp
    refused 'choose from text, json' --format xml
    refused 'choose from fast, step' --engine quick
    refused vfmadd231ps -m vfmad231ps
    refused 'unknown option --fast; see optally count --help' --fast
    refused 'whole number' --top -1
    refused 'put a space' -fmain
    refused 'from 1 up' -f main --calls 0
    refused 'number of seconds' --duration soon
}

@test "contradictory options are refused" {
    refused 'give one or the other' -p $$
    refused 'needs -p' --duration 1
    refused '--skip needs a region' --skip 1
    refused '--all-threads needs a region' --all-threads
    refused 'given twice' --start a --start b
    run -125 optally
    assert_contains "$output" 'no program to run'
}

@test "a misspelt command is pointed out" {
    run -127 optally reprot x.json
    assert_contains "$output" 'did you mean optally report?'
}

@test "-o is checked before the run" {
    refused 'cannot write missing/out.json' -o missing/out.json
    refused 'Is a directory' -o .
    refused 'NO_SUCH_VARIABLE is not set' -o '%q{NO_SUCH_VARIABLE}'
    refused 'can follow %' -o 100%
    cp "$MIX" app
    run -125 optally -o app ./app
    cmp app "$MIX"
}

@test "-o expands the process, the host and variables" {
    pid=$(RANK=7 optally -q -o 'run.%p.%h.%q{RANK}.%%.json' sh -c 'echo $$')
    assert_equal "$(ls)" "run.$pid.$(uname -n).7.%.json"
}

@test "-o keeps links and permissions, and writes pipes in place" {
    touch kept.json
    chmod 600 kept.json
    ln -s kept.json link.json
    optally -q -o link.json "$MIX"
    [[ -L link.json ]]
    assert_equal "$(stat -c %a kept.json) $(jq .instructions kept.json)" '600 1525'
    assert_equal "$(optally -q -o /dev/stdout "$MIX" | jq .instructions)" 1525
}

@test "-o keeps a mode whatever the umask, and a link to a file that is not there yet" {
    mkdir links runs
    umask 022
    for command in count stat trace; do
        ln -s "../runs/$command" "links/$command"
        optally "$command" -o "links/$command" "$MIX"
        [[ -L links/$command && -s runs/$command ]]
        assert_equal "$(stat -c %a "runs/$command")" 644
        chmod 666 "runs/$command"
        optally "$command" -o "links/$command" "$MIX"
        assert_equal "$(stat -c %a "runs/$command")" 666
    done
}

@test "a run that counted nothing for an error leaves an old profile alone" {
    echo old >out.json
    run -125 optally -o out.json -f scal "$MIX"
    run -127 optally -o out.json ./missing
    assert_equal "$(<out.json)" old
}

@test "a name that never matched is an error after the report of the others" {
    run -125 optally -o out.json -f scale -f cpy "$MIX"
    assert_contains "$output" '1,506 instructions'
    assert_contains "${lines[-1]}" copy
    assert_contains "$(optally report out.json)" 'warning: the counts are incomplete'
}

@test "a terminal gets one screen, in colour unless NO_COLOR is set" {
    assert_contains "$(NO_COLOR='' on_terminal 80 "$MIX")" $'\e[1m'
    # On a slow machine the progress shows, between saving and restoring the cursor.
    NO_COLOR=1 on_terminal 60 true | sed $'s/\e7.*\e8//' >screen
    run ! grep $'\e' screen
    (($(wc -l <screen) < 24 && $(wc -L <screen) <= 60))
    assert_contains "$(<screen)" function
}

@test "a long run shows its progress, on a terminal only" {
    slow=$(compile report/slow.S)
    optally "$slow" 2>piped &
    assert_contains "$(on_terminal 80 "$slow")" ' instructions, 1 s]'
    wait $!
    run ! grep $'\e' piped
}
