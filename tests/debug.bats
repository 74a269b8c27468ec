#!/usr/bin/env bats
# The debugger's commands, on programs whose counts and values are known.
# shellcheck disable=SC2016 # dollar signs are the debugger's

load helpers
load cases
load background
load debug

TAB=$'\t'

@test "every stop says what has run since the last one, and in all" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile counting/loop.S)" 'break sum' run stepi 'stepi 30' 'p $rax' \
            finish nexti continue
        assert_stops "2/2 1/3 30/33 2971/3004 1/3005 2/3007"
        assert_lines 'Breakpoint 1, 0x* in sum ()' '$1 = 9955' '0x* in _start ()' \
            '?Inferior 1 (process *) exited normally?'
        assert_equal "$status" 0
    done
}

@test "stepi lands exactly, billions of instructions on" {
    debug fast "$(compile debug/long_loop.S)" starti 'stepi 5000000000' 'p $rax' 'x/i $pc' \
        'stepi 1,001' 'p $rax' 'p $_instructions'
    assert_stops "0/0 5000000000/5000000000 1001/5000001001"
    assert_lines '$1 = 1666666666' '=> *inc rax' '$2 = 1666667000' '$3 = 5000001001'
}

@test "finish, nexti and backtrace need no unwind tables, even in recursion" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/frames.S)" 'break bottom' run bt 'frame 2' finish \
            'p $rdi' finish finish bt finish
        assert_lines '#0 * in countdown ()' '#3 * in countdown ()' '#4 * in outer ()' \
            '#5 * in _start ()' '$1 = 2' '#0 * in _start ()' '*outermost frame.'
        assert_stops "23/23 7/30 2/32 3/35"
        debug "$engine" "$(compile debug/frames.S)" 'tbreak countdown' run 'nexti 4' nexti step step
        assert_stops "5/5 4/9 21/30 2/32 3/35"
    done
}

@test "breakpoints are ignored, conditional, temporary, disabled and deleted" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile counting/loop.S)" 'break *sum+2' 'ignore 1 10' run 'continue 5' \
            'condition 1 $rdi == 500' c 'info breakpoints' 'disable 1' 'tbreak *sum+5' c \
            'enable 1' 'condition 1' c 'delete 1' 'i b' c
        assert_stops "33/33 15/48 1455/1503 1/1504 2/1506 1501/3007"
        assert_lines 'Will ignore next 10 crossings of breakpoint 1.' \
            '1       breakpoint     keep y   0x* <sum+2>' "${TAB}stop only if \$rdi == 500" \
            "${TAB}breakpoint already hit 17 times" 'Temporary breakpoint 2, *' 'No breakpoints*'
        assert_equal "$status" 0
    done
}

@test "a breakpoint goes by function, line, address or inlined name, in every run" {
    program=$(compile debug/tour.c -O0)
    address=$(nm "$program" | awk '$3 == "choose" { print "0x" $1 }')
    debug fast "$program" 'b tour.c:32' "b *$address" 'b square' 'b 86' run bt 'delete 3' c c c run
    assert_lines 'Breakpoint 3, square (value=0) at *tour.c:13' '#1  sum_of_squares (count=3) at *:31' \
        'Breakpoint 1, sum_of_squares (count=3) at *:32' 'Breakpoint 2, choose (*) at *:41' \
        'Breakpoint 4, main (*) at *:86' 'Breakpoint 1, *'
    debug fast "$program" 'b *main+2'
    assert_lines '*inside the instruction*'
    assert_equal "$status" 125
}

@test "a breakpoint waits for its library, and finds an IFUNC's implementation" {
    debug fast "$(compile regions/late_library.c)" 'b cbrt' 'b memchrr' 'i b' run 'ignore 1 4' c \
        'b memrchr' c 'delete 3' c
    assert_lines 'Breakpoint 1 (cbrt) pending.' '1 *<PENDING>*cbrt' 'Breakpoint 1, *cbrt*' \
        'Breakpoint 1, *cbrt*' 'Breakpoint 3, *' '*exited normally*' '*breakpoint 2 (memchrr) *never hit*'
    debug fast "$(compile debug/tour.c -O0)" 'set breakpoint pending off' 'b fibonaci'
    assert_lines 'Function "fibonaci" not defined. Did you mean "fibonacci"?'
    assert_equal "$status" 125
}

@test "catch mnemonic stops before each such instruction" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/vectors.S)" 'catch mnemonic ADDP*' run c 'delete' \
            'tcatch mnemonic syscall' c 'catch mnemonic adps' c
        assert_stops "1/1 2/3 3/6 1/7"
        assert_lines 'Catchpoint 1 (mnemonic addps), *' '=> *addps xmm3, xmm3' '*adps*addps*'
    done
}

@test "counts, disassemble and save show what has run since reset" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile counting/loop.S)" starti 'stepi 33' reset c 'disassemble sum' \
            'counts --by mnemonic -m add --format csv --show instructions' "save $PROFILE"
        assert_lines "*<+0>:$TAB  0  xor eax, eax" "*<+2>:${TAB}990  add rax, rdi" \
            "*:${TAB}990  jnz 0x* <sum+2>" "*:$TAB  1  ret" 'add,990*'
        assert_equal "$(optally report "$PROFILE" --format json | jq .totals.instructions)" 2974
    done
}

@test "registers and memory are shown without debug information" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/vectors.S)" 'b loaded' run 'p $xmm3.v4_float' \
            'info registers xmm3' 'x/2fw &floats' x 'info all-registers'
        assert_lines '$1 = {2, 4, 6, 8}' 'xmm3 *v4_int32 = {0x40000000, 0x40800000, *' \
            "0x* <floats>:${TAB}1${TAB}2" "0x*:${TAB}3${TAB}4" 'rax *' 'st0 *' '?mm15 *'
        debug "$engine" "$(compile debug/frames.S)" 'x/2gx &table' starti 'p (long)table' 'p count' \
            'p table' 'set var *(long *)&table = 9' c
        assert_lines "*<table>:${TAB}0x0000000000000007${TAB}0x1122334455667788" '$1 = 7' '$2 = -3' \
            '*exited with code 09*'
    done
}

@test "signed char and printf's narrow conversions are C's" {
    debug fast "$(compile debug/frames.S)" 'whatis signed char' 'whatis short signed' \
        'printf "%hhx %hd %d\n", 0x1ff, 65536 + 7, (signed char)200'
    assert_lines 'type = signed char' 'type = short' 'ff 7 -56'
}

@test "AVX-512's registers and masks are shown" {
    grep -qw avx512f /proc/cpuinfo || skip "no AVX-512"
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/vectors.S -DMASKS)" 'b loaded' run 'p $zmm20.v16_float[15]' \
            'p/x $k2' 'info registers'
        assert_lines '$1 = 16' '$2 = 0xa5' 'k2 *0xa5 *165'
    done
}

@test "next and until take a long line or a deep recursion at full speed" {
    debug fast "$(compile debug/long_lines.c -O0)" start next until step next 'p sink' 'next 2' \
        'p sink'
    assert_equal "$(shown_lines)" "17 18 20 11 12 20 21"
    assert_lines '$1 = 200000010000000' '$2 = 16777216'
}

@test "step enters a library through its stub, and passes over one without lines" {
    library=$(compile code/plugin.c -shared -fPIC -g0)
    echo 'void entry(void);
int twice(int);
int main(void) {
    entry();
    return twice(2) - 4;
}' >"$BATS_TEST_TMPDIR/host.c"
    printf 'int twice(int n)\n{\n    return 2 * n;\n}\n' >"$BATS_TEST_TMPDIR/twice.c"
    cd "$BATS_TEST_TMPDIR"
    gcc -g -shared -fPIC twice.c -o twice.so
    for binding in lazy now; do
        gcc -g host.c "$PWD/twice.so" "$library" -Wl,-z,"$binding" -o host
        debug fast ./host start step step finish
        assert_lines "5$TAB*" 'twice (n=2) at twice.c:3' 'Value returned is $1 = 4'
    done
}

@test "next and finish stop where a longjmp or an exception lands" {
    debug fast "$(compile debug/tour.c -O0)" 'b leave_abruptly' run finish next
    assert_lines '*main (*) at *tour.c:83' "85$TAB*"
    debug fast "$(compile debug/throwing.cpp -O0)" 'b throwing.cpp:29' run next next next 'p till'
    assert_equal "$(shown_lines)" "29 31 32 33"
    assert_lines '$1 = {total = 6}'
}

@test "until and advance run to a place, or to the frame's end" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/tour.c -O0 -static)" 'tb fibonacci' run 'until 23' 'p n' \
            'advance choose' 'advance sum_of_squares' 'next 3' until until
        assert_lines '$1 = 4' '*main (*) at *:77' 'sum_of_squares (count=3) at *:29' "32$TAB*"
    done
}

@test "a signal stops the program and is passed on, unless it is told otherwise" {
    for engine in $ENGINES; do
        program=$(compile debug/signalled.c -static)
        debug "$engine" "$program" run 'b on_signal' c bt c
        assert_lines 'Program received signal SIGUSR1, User defined signal 1.' \
            '#0  on_signal (number=10) *' '#1  <signal handler called>' '#* main () at *:16'
        assert_equal "$status" 24
        debug "$engine" "$program" run 'signal 0'
        assert_equal "$status" 14
        debug "$engine" "$program" 'handle SIGALRM nopass' 'handle usr1 nostop' run
        assert_equal "$status" 10
        debug "$engine" "$(compile counting/null_call.S)" run bt c
        assert_lines 'Program received signal SIGSEGV, *' '#0  0x0000000000000000 in ?? ()' \
            '#1 * in _start ()' 'Program terminated with signal SIGSEGV, *'
        assert_equal "$status" 139
    done
}

@test "all threads stop together, and each can be looked at" {
    for engine in $ENGINES; do
        debug "$engine" "$(compile debug/workers.c -static)" 'b report' run 'info threads' \
            'set $before = spins' 'thread 2' 'thread apply all bt' 'p spins == $before' 'thread 3' \
            finish c delete c
        assert_lines 'Thread 3 "workers" hit Breakpoint 1, report (number=1) *' '  2 * spin (*' \
            '\* 3 * report (number=1) *' '?Switching to thread 2 *' 'Thread 1 *' '#* main () *' \
            '$1 = 1' 'count (*' '*Breakpoint 1, report (number=2) *' '*exited normally*'
        assert_equal "$status" 0
    done
}

@test "run takes arguments and redirections, and kill keeps the counts" {
    cd "$BATS_TEST_TMPDIR"
    echo typed >in
    debug fast "$(compile debug/patient.c -O0)" 'b wait_for_release' "run one '> two' <in > out" kill \
        'counts --by function --top 0' stepi
    assert_equal "$(cat out)" $'ready with 3: > two\nread typed'
    assert_lines '?Inferior 1 (process *) killed?' '* main*' 'The program is not being run.*'
}

@test "a command file may have CRLF, a byte order mark, comments and blocks" {
    script=$BATS_TEST_TMPDIR/script
    printf '%s\r\n' $'\xef\xbb\xbf# counts down' '' '  break countdown  ' commands silent \
        'printf "at %d\n", $rdi' continue end '' >"$script"
    printf run >>"$script"
    run optally debug --batch -ex 'echo first\n' -x "$script" -ex 'echo last\n' \
        "$(compile debug/frames.S)"
    assert_lines first 'at 3' 'at 2' 'at 1' 'at 0' '*exited with code 07*' last
    assert_stops "38/38"
    assert_equal "$status" 7
}

@test "in batch mode a failed command ends its file, and gives a failing status" {
    program=$(compile counting/loop.S)
    printf 'starti\nstepj\nstepi\n' >"$BATS_TEST_TMPDIR/script"
    run -125 optally debug -batch -x "$BATS_TEST_TMPDIR/script" -ex 'stepi 2' "$program"
    assert_lines '*script:2: Undefined command: "stepj". Did you mean *"stepi"*'
    assert_stops "0/0 2/2"
    for command in 'p nothing' 'x/x 0' 'stepi -1' 'stepi 99999999999999999999' 'delete 4' 'thread 9' \
        'counts --by colour' 'save /nowhere/p.json' 'source /nowhere' 'info' 'st' 'watch x' \
        'p 1 +' 'p 1/0' 'x/3q $sp' 'attach 0' 'info registers rzx' 'list' 'frame 7'; do
        debug fast "$program" starti "$command"
        assert_equal "$command: $status" "$command: 125"
    done
    run -127 optally debug --batch no-such-program
    run -3 optally debug --batch -ex 'quit 3' "$program"
}

@test "commands can come from a pipe, where an empty line repeats" {
    run -0 optally debug "$(compile counting/loop.S)" <<<$'starti\nsi 2\n\nsj\n\nsi'
    output=${output//(optally) /}
    assert_stops "0/0 2/2 2/4 1/5"
}

@test "every command has help, and is in the manual" {
    debug fast /bin/true help
    for name in $(sed -En 's/^  ([a-z]+).*/\1/p' <<<"$output"); do
        debug fast /bin/true "help $name"
        assert_lines "Usage: $name *"
        grep -q "\`${name}\b" "$ROOT/docs/debugger.md"
    done
}

@test "an attached program runs on after detach, quit or the debugger's death" {
    scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)
    ((scope == 0 || (scope <= 2 && EUID == 0))) || skip "ptrace_scope forbids attaching"
    start "$(compile debug/patient.c -O0)"
    patient=$PID
    eventually grep -q ready "$OUT"
    for engine in $ENGINES; do
        run -0 optally debug --engine "$engine" --batch -ex "attach $patient" -ex 'b main' \
            -ex 'stepi 3000' -ex bt -ex detach
        assert_stops "0/0 3000/3000"
        assert_lines '#* main (*' '*detached?'
        start "$OPTALLY" debug --engine "$engine" --batch -p "$patient" -ex 'b main' -ex continue
        eventually is_traced "$patient"
        kill -TERM "$PID"
        finishes "$PID" 143
    done
    run -0 optally debug --batch -p "$patient" -ex 'set var waiting = 0'
    finishes "$patient" 0
    assert_equal "$(tail -n 1 "$OUT")" released
}

@test "a terminal has completion, history and Ctrl-C" {
    for engine in $ENGINES; do
        limited python3 "$ROOT/tests/debug_terminal.py" "$OPTALLY" debug --engine "$engine" \
            "$(compile debug/patient.c -O0 -static)"
    done
}
