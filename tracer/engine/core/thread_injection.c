/* Has a stopped thread make system calls of ours. */
#include "core.h"

struct injection thread_begin_injection(struct thread *thread)
{
    struct injection injection = {
        .tracee = &thread->tracee,
        .queue = &thread->engine->stops,
        .memory = thread->space->memory,
        .syscall_instruction = space_syscall_instruction(thread->space),
        .launched = !thread->engine->attached,
        .filters = thread->space->call_rules.filters,
        .may_dispatch = thread->space->call_rules.dispatches,
    };
    if (!thread_is_stopped(thread))
        return (struct injection){&thread->tracee, .lost = true};
    thread_expect_kernel_writes(thread);
    injection_begin(&injection);
    return injection;
}

void thread_end_injection(struct thread *thread, struct injection *injection)
{
    if (!thread_is_stopped(thread))
        return;
    injection_end(injection);
    thread->in_trap_stop = true;
    thread->needs_trap_stop = false;
    if (injection->lost)
        thread_note_dying(thread);
}
