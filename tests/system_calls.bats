#!/usr/bin/env bats
# A system call does what it does natively, although a tracer stops the thread and moves its code.

load helpers
load cases
load background

# As a user, optally can neither read nor suspend a seccomp filter.
check_case_unprivileged() {
    check_case "$1"
    ((EUID != 0)) || OPTALLY=$(optally_without sys_admin) check_case "$1"
}

@test "writes are whole although ignored signals arrive" {
    check_case calls/whole_writes.c
}

@test "reads are whole although ignored signals arrive" {
    check_case calls/whole_reads.c
}

@test "handlers, timeouts and peers that leave still cut a transfer short" {
    check_case calls/short_transfers.c
}

@test "timeouts do not start again" {
    check_case calls/timeouts.c
}

@test "a write is whole although optally attaches and detaches in it" {
    start_ready "$(compile calls/waiting_writer.c)"
    for engine in $ENGINES $ENGINES; do
        count "$engine" -p "$PID" --duration 0.1
    done
    end_input
    finishes "$PID" 0
}

@test "Syscall User Dispatch" {
    check_case calls/dispatch.c
}

@test "a seccomp filter that looks at addresses and forbids futex" {
    check_case_unprivileged calls/filter_by_address.c
}

@test "strict seccomp" {
    check_case_unprivileged calls/strict_seccomp.c
}

@test "a shadow stack is refused aloud, except by the step engine" {
    program=$(compile calls/shadow_stack.c)
    run count fast -- "$program"
    assert_contains "$output" "asked for a shadow stack"
    assert_equal "${lines[-1]}" off
    assert_figures function:kernel=302
    assert_equal "$(count step -f kernel -- "$program" 2>&1)" "$(limited "$program")"
    assert_figures instructions=302
}
