#!/usr/bin/env bats
# Threads, counted exactly however they start and end.

load helpers
load cases

@test "a raw clone" {
    check_case threads/clone.S
}

@test "threads race through one function" {
    check_case threads/race.c
}

@test "threads run side by side" {
    check_case threads/parallel.c
}

@test "many short threads" {
    check_case threads/many_short.c
}

@test "many threads at once" {
    check_case threads/many_at_once.c
}

@test "cancellation" {
    check_case threads/cancel.c
}

@test "the first thread ends first" {
    check_case threads/leader_exits.c
}

@test "exit and exec while threads start" {
    check_case threads/exit_while_starting.c
}

# The threads end at any instruction, so the expected count is what their own counters say.
check_cut_short() {
    local program engine increments
    ulimit -c 0
    program=$(compile threads/cut_short.c -static)
    for engine in $ENGINES; do
        for scope in "" --function=spin; do
            increments=$(count "$engine" $scope -- "$program" "$1")
            assert_equal "$engine $scope $(query function,mnemonic \
                '.rows[] | select(.function == "spin" and .mnemonic == "inc").instructions')" \
                "$engine $scope $increments"
        done
    done
}

@test "exit_group while other threads spin" {
    check_cut_short exit
}

@test "exec while other threads spin" {
    check_cut_short exec
}

@test "SIGKILL while threads spin" {
    check_cut_short kill
}

@test "a crash while other threads spin" {
    check_cut_short crash
}

@test "--by thread and --by process count each apart" {
    program=$(compile threads/unequal.c)
    for engine in $ENGINES; do
        count "$engine" -f kernel -- "$program"
        assert_equal "$(query thread '[.rows[].instructions] | sort')" "[32,62,92,122]"
        assert_equal "$(query process '[.rows[].instructions] | sort')" "[122,186]"
    done
}
