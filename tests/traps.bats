#!/usr/bin/env bats
# The program's own use of what a tracer uses: SIGTRAP, int3 and the trap flag.

load helpers
load cases

@test "SIGTRAP handled and blocked" {
    check_case signals/own_traps.c
}

@test "SIGTRAP ignored" {
    check_case signals/trap_ignored.c
}

@test "SIGTRAP pending" {
    check_case signals/trap_pending.c
}

@test "SIGTRAP blocked by a handler" {
    check_case signals/trap_masked_by_handler.c
}

@test "SIGTRAP blocked in some threads and taken in others" {
    check_case signals/trap_in_threads.c
}

@test "the trap flag" {
    check_case signals/trap_flag.S
}
