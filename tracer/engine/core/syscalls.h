/* The system calls that the tracer has to know about: a table with a row for each. */
#ifndef CORE_SYSCALLS_H
#define CORE_SYSCALLS_H

#include "space.h"

#include <sys/syscall.h>

/* The call of this number with the arguments that these registers hold. */
struct system_call syscalls_call_in(const struct user_regs_struct *registers, uint64_t number);
/* Whether the call that the thread is in, or has just left, is an `int $0x80`, whose numbers
 * differ. */
bool syscalls_is_legacy(const struct thread *thread);
/* What it takes for a call of some number to matter. */
enum syscall_watch {
    WATCH_NEVER,
    WATCH_ALWAYS, /* only syscalls_matter can tell */
    /* Its first two arguments name addresses that have code, or something of ours. */
    WATCH_ADDRESSES,
    WATCH_ADDRESSES_OR_EXEC, /* that, or its third has PROT_EXEC */
};

enum syscall_watch syscalls_watch_for(const struct space *space, long number);
/* Whether this call must be made under the tracer's eyes. */
bool syscalls_matter(struct thread *thread, long number, const uint64_t arguments[6]);
/* Gets ready for the call that the thread is about to make, and clears what is ours out of
 * its way. */
void syscalls_prepare(struct thread *thread, const struct system_call *call);
void syscalls_enter(struct thread *thread, bool was_prepared);
void syscalls_leave(struct thread *thread);
/* The flags and the pointers to thread IDs that a call to clone, fork or their kin has or stands
 * for. False if they cannot all be read. */
struct clone_args;
bool syscalls_read_clone(const struct space *space, const struct system_call *call,
                         struct clone_args *clone);
uint64_t syscalls_clone_flags_of(const struct space *space, const struct system_call *call);
/* At a STOP_CLONE. */
uint64_t syscalls_clone_flags(const struct thread *thread);

static inline bool syscalls_is_in_exec(const struct thread *thread)
{
    const struct system_call *call = &thread->syscall;
    return call->in_progress && (call->number == SYS_execve || call->number == SYS_execveat);
}

#endif
