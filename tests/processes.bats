#!/usr/bin/env bats
# Children and exec.

load helpers
load cases

@test "fork" {
    check_case processes/fork.S
}

@test "vfork" {
    check_case processes/vfork.S
}

@test "exec, failing and not" {
    check_case processes/exec.S
}

@test "posix_spawn, and exec from a second thread" {
    check_case processes/children.c
}

@test "clone with other flags" {
    check_case processes/shared_memory.c
}

@test "many forks from several threads" {
    lengthy
    check_case processes/many_forks.c
}

@test "an orphan is waited for" {
    check_case processes/orphan.c
}

@test "system, popen and fexecve" {
    check_case processes/through_shell.c
}

@test "--no-children leaves children untraced" {
    program=$(compile processes/set_free.c)
    for engine in $ENGINES; do
        assert_equal "$(count "$engine" --no-children -f region -- "$program")" $'0\n0'
        assert_figures calls=1 function:kernel=0
    done
    assert_equal "$(count fast --no-children -- "$program")" $'0\n0'
}

@test "with --no-children a program may trace its children" {
    check_case processes/traces_child.c
}

@test "a 32-bit child runs as it does natively, and is said to be left out" {
    child=$(compile control/i386.S)
    run "$child"
    ((status == 5)) || skip "the kernel runs no 32-bit programs"
    parent=$(compile processes/run_child.S)
    for engine in $ENGINES; do
        run -5 count "$engine" -- "$parent" "$child"
        assert_matches "$output" "32-bit"
        assert_figures instructions=22
    done
}

@test "a shell pipeline gives its native output and status" {
    script='seq 500 | sort -r | head -n 3; (exit 3) & wait $!'
    assert_equal "$(outcome count fast -- bash -c "$script")" "$(outcome bash -c "$script")"
}

@test "later processes take over the caches of earlier ones" {
    check_case processes/successors.c
}

@test "a cache is not taken over by a process that has memory in its place" {
    check_case processes/place_taken.c
}

@test "a cache's copy of a library does not run where another, or none, is mapped" {
    cd "$BATS_TEST_TMPDIR"
    for number in 1 2; do
        echo "int plugin(void) { return $number; }" | gcc -shared -fPIC -xc - -o "lib$number.so"
    done
    ulimit -c 0
    # shellcheck disable=SC2016
    run -0 count fast --engine-stats -- sh -c 'for n in 1 2 1 1; do last=$("$0" ./lib$n.so); echo "${last% *}"; done
        "$0" "${last#* }"; echo $?' "$(compile processes/other_libraries.c)"
    assert_equal "$(grep -xE '[0-9]+' <<<"$output" | paste -sd ' ')" "1 2 1 1 139"
    assert_statistics "$output" '.cache.reuses >= 4 and .cache.joins >= 4'
}

@test "a branch faults where only an earlier process had code" {
    cd "$BATS_TEST_TMPDIR"
    link() { gcc -nostdlib -static -Wl,-z,separate-code -xassembler - -o "$1" <<<".globl _start; _start: $2"; }
    link first 'jmp _start + 0x10000; .balign 8; jmp _start + 0x10000'
    # shellcheck disable=SC2016
    link second 'mov $7, %eax; ret'
    ulimit -c 0
    for ways in '0 0' '0 1' '2 2 --test-all-hot'; do
        read -r one other hook <<<"$ways"
        # shellcheck disable=SC2016
        run -0 count fast $hook --engine-stats -- sh -c '"$0" $1 first second; echo $?
            "$0" $2 first; echo $?' "$(compile processes/branches_away.c)" "$one" "$other"
        assert_equal "$ways: $(grep -xE '[0-9]+' <<<"$output" | paste -sd ' ')" "$ways: 7 139"
        assert_statistics "$output" '.cache.reuses >= 1'
    done
}

# check_siblings ANSWERS RUNS_OF_BULK ACTOR ACTION [OPTION...]
check_siblings() {
    ulimit -c 0
    run -0 count fast --engine-stats "${@:5}" -- "$(compile processes/siblings.c)" "$3" "$4"
    assert_equal "$3 $4: $(grep -xE '[0-9 ]+' <<<"$output")" "$3 $4: $1"
    assert_statistics "$output" '.cache.joins >= 3'
    assert_figures "function:bulk=$(($2 * 30001))"
}

@test "processes with the same code share a cache, and keep their counts apart" {
    for option in -q --test-all-hot --call-graph --cache-sim --repeatable; do
        check_siblings '1 1 1 1' 11 child rests "$option"
        assert_equal "$(query process,function '[.rows[] | select(.function == "bulk").instructions / 30001] | sort')" '[2,3,3,3]'
    done
    count step -- "$(compile processes/siblings.c)" child rests
    assert_figures "function:bulk=$((11 * 30001))"
}

@test "code that one of them changes stays as it was for the others" {
    for option in -q --test-all-hot; do
        check_siblings '2 1 1 1' 11 child rewrites "$option"
        check_siblings '1 1 1 2' 11 parent rewrites "$option"
        check_siblings '0 1 1 1' 11 child unmaps "$option"
    done
}

@test "the others go on in a shared cache when one is killed" {
    check_siblings '0 1 1 1' 10 child dies
}

@test "a process shares no cache once it confines itself" {
    check_siblings '1 1 1 1' 11 child confines
    assert_statistics "$output" '.cache.rebuilds >= 1'
    check_siblings '1 1 1 1' 11 parent confines
    assert_statistics "$output" '.cache.rebuilds >= 1'
}

# check_heirs WAY OUTPUT RUNS_OF_KERNEL [OPTION...]
check_heirs() {
    ulimit -c 0
    run -0 count fast "${@:4}" -- "$(compile processes/heirs.c)" "$1"
    assert_equal "$1: $(grep -xE 'same|other|none|[0-9]+' <<<"$output" | paste -sd ' ')" "$1: $2"
    assert_figures "function:kernel=$(($3 * 32))"
}

@test "a forked child goes on in its parent's cache" {
    for option in -q --test-all-hot --call-graph; do
        check_heirs plain 'same 1 same 1' 2 "$option"
    done
    count step -- "$(compile processes/heirs.c)" plain
    assert_figures function:kernel=64
}

@test "a child that cannot share its parent's cache keeps nothing of it" {
    for way in confined confining threaded; do
        check_heirs "$way" 'same 1 other 1' 2
    done
    check_heirs without-code 'same 1 other 139' 2
    check_heirs untraced 'same 1 none 1' 1
    check_heirs plain 'none 1 none 1' 0 --no-children
}

@test "a cache is not shared by processes that have fewer capabilities than optally" {
    grep -q '^CapEff:.0*[1-9a-f]' /proc/self/status || skip "there are no capabilities to drop"
    check_heirs without-capabilities 'same 1 other 1' 2
}

@test "a child that is forked with int 0x80 gets a cache of its own" {
    "$(compile processes/heirs.c)" legacy >/dev/null 2>&1 || skip "the kernel has no int 0x80"
    check_heirs legacy 'same 1 other 1' 2
}

@test "code that forked children change stays as it was for the later ones" {
    count fast -- "$(compile processes/successors.c)" fork
    assert_figures mnemonic:cwd=10 function:changed=50
}

@test "children that load a library go on in the caches of earlier ones" {
    run -0 count fast --engine-stats -- "$(compile processes/successors.c)" load
    assert_figures function:changed=60
    assert_statistics "$output" '.cache.builds <= 2'
}

@test "a tree of processes that share, part and are killed has exact counts" {
    check_case processes/family.c
}
