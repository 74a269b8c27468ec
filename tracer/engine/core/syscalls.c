#include "syscalls.h"
#include "core.h"
#include "forced_writes.h"
#include "interruption.h"
#include "mapping_calls.h"
#include "rseq.h"
#include "shadow_stacks.h"
#include "signals.h"
#include "transfers.h"
#include "trap_guard.h"
#include "vfork.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

static bool always(G_GNUC_UNUSED struct space *space, G_GNUC_UNUSED const struct system_call *call)
{
    return true;
}

/* An observer's records need the fs base. */
static bool arch_prctl_matters(struct space *space, const struct system_call *call)
{
    return (int)call->arguments[0] != ARCH_SET_FS || space->engine->options.observer;
}

static bool sets_rule(G_GNUC_UNUSED struct space *space, const struct system_call *call)
{
    return call_rules_are_set_by(call);
}

static void prepare_rule(struct thread *thread, const struct system_call *call)
{
    call_rules_follow(&thread->space->call_rules, thread->space->memory, call);
}

static void enter_rseq(struct thread *thread)
{
    thread->syscall.refusal = rseq_refuse_call(thread) ? ENOSYS : 0;
}

static void enter_arch_prctl(struct thread *thread)
{
    thread->syscall.refusal = shadow_stacks_refuse_call(thread) ? EOPNOTSUPP : 0;
}

static void enter_clone(struct thread *thread)
{
    if (thread->syscall.arguments[0] & CLONE_UNTRACED)
        engine_warn(thread->engine, "a child that was made with CLONE_UNTRACED is not counted");
}

static void enter_ptrace(struct thread *thread)
{
    if (!thread->engine->options.scope.no_children)
        engine_warn(thread->engine, "the program calls ptrace, which fails on processes that "
                                    "optally traces; --no-children leaves its children to it");
}

static void leave_shared_memory_call(struct thread *thread)
{
    thread->space->code_stale = true;
}

/* What the tracer does about a call. Each member may be NULL. */
struct syscall_handlers {
    /* Whether the thread must stop for it. Without this, it is seen only if it stops anyway. */
    bool (*matters)(struct space *space, const struct system_call *call);
    /* Before its `syscall` is stepped. */
    void (*prepare)(struct thread *thread, const struct system_call *call);
    /* At the stops at its entry and its exit, with thread->syscall filled in. */
    void (*enter)(struct thread *thread);
    void (*leave)(struct thread *thread);
    enum syscall_watch watch; /* if less than WATCH_ALWAYS will do */
    bool needs_observer;      /* to matter: its records must be read before the thread is gone */
};

#define MAPPING_CALL(how)                                                                          \
    {                                                                                              \
        mapping_call_matters, mapping_call_prepare, .leave = mapping_call_leave, .watch = (how)    \
    }

static const struct syscall_handlers handlers[] = {
    [SYS_mmap] = MAPPING_CALL(WATCH_ADDRESSES_OR_EXEC),
    [SYS_mprotect] = MAPPING_CALL(WATCH_ADDRESSES_OR_EXEC),
    [SYS_pkey_mprotect] = MAPPING_CALL(WATCH_ADDRESSES_OR_EXEC),
    [SYS_munmap] = MAPPING_CALL(WATCH_ADDRESSES),
    [SYS_mremap] = MAPPING_CALL(WATCH_ALWAYS),
    [SYS_madvise] = MAPPING_CALL(WATCH_ADDRESSES),
    [SYS_open] = {forced_writes_open_matters, .prepare = forced_writes_prepare_open},
    [SYS_openat] = {forced_writes_open_matters, .prepare = forced_writes_prepare_open},
    [SYS_openat2] = {forced_writes_open_matters, .prepare = forced_writes_prepare_open},
    [SYS_shmat] = {always, .leave = leave_shared_memory_call},
    [SYS_shmdt] = {always, .leave = leave_shared_memory_call},

    [SYS_prctl] = {sets_rule, .prepare = prepare_rule},
    [SYS_seccomp] = {sets_rule, .prepare = prepare_rule},
    [SYS_arch_prctl] = {arch_prctl_matters, .enter = enter_arch_prctl},
    [SYS_rseq] = {always, .enter = enter_rseq},
    [SYS_ptrace] = {always, .enter = enter_ptrace},

    [SYS_rt_sigaction] = {.leave = trap_guard_follow_sigaction},
    [SYS_rt_sigreturn] = {always, .leave = signals_finish_return},

    [SYS_clone] = {always, .enter = enter_clone},
    [SYS_clone3] = {.matters = always},
    [SYS_fork] = {.matters = always},
    [SYS_vfork] = {.matters = always},
    [SYS_execve] = {.matters = always},
    [SYS_execveat] = {.matters = always},
    [SYS_exit] = {.matters = always},
    [SYS_exit_group] = {always, .needs_observer = true},
};

static struct syscall_handlers handlers_of(const struct space *space, long number)
{
    bool has_row = (size_t)number < G_N_ELEMENTS(handlers) &&
                   (!handlers[number].needs_observer || space->engine->options.observer);
    return has_row ? handlers[number] : (struct syscall_handlers){0};
}

enum syscall_watch syscalls_watch_for(const struct space *space, long number)
{
    struct syscall_handlers row = handlers_of(space, number);
    if (ANY_LAYER(space->engine, may_want_syscall, number))
        return WATCH_ALWAYS;
    if (!row.matters || (forced_writes_is_open_call(number) && !space->watches_opens))
        return WATCH_NEVER;
    return row.watch ? row.watch : WATCH_ALWAYS;
}

bool syscalls_matter(struct thread *thread, long number, const uint64_t arguments[6])
{
    struct space *space = thread->space;
    struct system_call call = {.number = number};
    memcpy(call.arguments, arguments, sizeof call.arguments);
    return space->call_rules.judge_address ||
           (handlers_of(space, number).matters &&
            handlers_of(space, number).matters(space, &call)) ||
           ANY_LAYER(thread->engine, wants_syscall, thread, &call);
}

void syscalls_prepare(struct thread *thread, const struct system_call *call)
{
    if (thread->space->strategy->prepare_syscall)
        thread->space->strategy->prepare_syscall(thread, call);
    if (handlers_of(thread->space, call->number).prepare)
        handlers_of(thread->space, call->number).prepare(thread, call);
}

void syscalls_enter(struct thread *thread, bool was_prepared)
{
    struct user_regs_struct *registers = thread_registers(thread);
    thread->syscall = syscalls_call_in(registers, registers->orig_rax);
    thread->syscall.in_progress = true;
    LOG(thread->engine->diagnostics, LOG_SYSCALLS, "thread %d enters %lld(%#llx, %#llx, %#llx)",
        thread->tracee.tid, (long long)registers->orig_rax, registers->rdi, registers->rsi,
        registers->rdx);
    interruption_enter_call(thread);
    trap_guard_leave(thread);
    if (syscalls_is_legacy(thread)) {
        thread->syscall.number = -1;
        thread->space->code_stale = true;
    }
    if (!was_prepared)
        call_rules_follow(&thread->space->call_rules, thread->space->memory, &thread->syscall);
    if (handlers_of(thread->space, thread->syscall.number).enter)
        handlers_of(thread->space, thread->syscall.number).enter(thread);
    /* A call is made to fail by an argument, since a seccomp filter may kill for a new number. */
    if (thread->syscall.refusal)
        registers->rsi = 0;
    NOTIFY_LAYERS(thread->engine, syscall_entered, thread);
    thread_expect_kernel_writes(thread);
}

void syscalls_leave(struct thread *thread)
{
    struct system_call *call = &thread->syscall;
    struct user_regs_struct *registers = thread_registers(thread);
    LOG(thread->engine->diagnostics, LOG_SYSCALLS, "thread %d returns %lld", thread->tracee.tid,
        (long long)registers->rax);
    call->in_progress = false;
    thread_arrive(thread);
    thread->leaving_kernel = true;
    NOTIFY_LAYERS(thread->engine, syscall_left, thread);
    vfork_end_loan(thread);
    transfers_leave_call(thread);
    if (call->refusal) {
        registers->rsi = call->arguments[1];
        registers->rax = (uint64_t)-call->refusal;
        call->refusal = 0;
    }
    if (handlers_of(thread->space, call->number).leave)
        handlers_of(thread->space, call->number).leave(thread);

    /* Only a stop on the way to a signal is sure to be followed by the kernel's restart logic. */
    thread->needs_trap_stop = syscall_is_restarting(registers) ||
                              ((int)registers->orig_rax >= 0 && (int64_t)registers->rax == -EINTR);
}
