#!/usr/bin/env bats
# Faults, handlers and interrupted system calls.

load helpers
load cases

@test "a handler skips a faulting instruction" {
    check_case signals/fault.S
}

@test "a faulting instruction is tried again" {
    check_case signals/retry.S
}

@test "branches that fault" {
    check_case signals/faulting_branches.S
}

@test "code that runs off its mapping" {
    check_case signals/page_edge.S
}

@test "faults have their native addresses" {
    check_case signals/fault_addresses.c
}

@test "SIGSYS has its native address" {
    check_case signals/emulated_call.c
}

@test "a handler changes the context" {
    check_case signals/redirect.S
}

@test "two signals at once" {
    check_case signals/two_at_once.S
}

@test "nested handlers on alternate stacks" {
    check_case signals/alternate_stacks.c
}

@test "siglongjmp from a handler" {
    check_case signals/jump_out.c
}

@test "a stack overflow" {
    check_case signals/stack_overflow.c
}

@test "real-time signals arrive in order" {
    check_case signals/queue.c
}

@test "a timer in a hot loop" {
    check_case signals/timer.c
}

@test "a timer among indirect branches" {
    check_case signals/timer_in_branches.c
}

@test "a timer in a long rep" {
    check_case signals/timer_in_rep.c
}

@test "a restarted call counts once" {
    check_case signals/restart.c
}

@test "interrupted calls fail with EINTR" {
    check_case signals/interrupted.c
}

@test "ignored signals interrupt nothing" {
    check_case signals/ignored.c
    check_case signals/ignored_on_sockets.c
}

@test "a call that is stopped and continued" {
    check_case signals/stopped_in_call.c
}

@test "a stopped child stays stopped" {
    check_case signals/job_control.c
}
