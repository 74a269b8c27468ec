#include "signals.h"
#include "core.h"
#include "rseq.h"
#include "transfers.h"
#include "trap_guard.h"

#include <ucontext.h>

void signals_receive(struct thread *thread)
{
    siginfo_t info;
    if (!tracee_get_siginfo(&thread->tracee, &info))
        return;
    own_signals_note_delivery(thread, &info);
    if ((info.si_signo == SIGTRAP && trap_guard_withholds(thread, &info)) ||
        ANY_LAYER(thread->engine, withholds_signal, thread, &info))
        thread->signals.due = 0;
}

void signals_deliver(struct thread *thread)
{
    int signal = thread->signals.due;
    if (ANY_LAYER(thread->engine, delays_signal, thread))
        return;
    thread->signals.due = 0;
    thread->signals.reported = false;
    statistic_add(thread->engine->diagnostics, SIGNALS_DELIVERED, 1);
    LOG(thread->engine->diagnostics, LOG_SIGNALS, "thread %d gets signal %d at %#llx",
        thread->tracee.tid, signal, thread_registers(thread)->rip);
    rseq_abort(thread);
    trap_guard_leave(thread);
    thread_expect_kernel_writes(thread);
    thread_resume(thread, THREAD_DELIVERING, RESUME_TO_INTERRUPT, signal);
}

static struct signal_frame *find_frame(struct signal_state *signals, program_address context)
{
    for (size_t i = 0; i < REMEMBERED_FRAMES; i++)
        if (signals->frames[i].context == context)
            return &signals->frames[i];
    return NULL;
}

static void enter_handler(struct thread *thread)
{
    struct signal_state *signals = &thread->signals;
    program_address context = thread_registers(thread)->rsp + sizeof(program_address);
    ucontext_t saved;
    const size_t size = offsetof(ucontext_t, uc_mcontext.fpregs);
    if (memory_read(thread->space->memory, context, &saved, size) != size)
        return;
    signals->alternate_stack = GPOINTER_TO_SIZE(saved.uc_stack.ss_sp);
    signals->alternate_stack_size = saved.uc_stack.ss_size;

    /* A call that will start again looks like a new one, except that rip was moved back to it. */
    program_address rip = (program_address)saved.uc_mcontext.gregs[REG_RIP];
    struct signal_frame frame = {context, rip,
                                 .restarts_syscall = syscall_is_restarting(&thread->before) &&
                                                     rip != thread->before.rip,
                                 .hook_passed = thread->hook_passed};
    struct signal_frame *earlier = find_frame(signals, context);
    if (earlier)
        *earlier = frame;
    else if (frame.restarts_syscall || frame.hook_passed)
        signals->frames[signals->next_frame++ % REMEMBERED_FRAMES] = frame;
}

void signals_finish_delivery(struct thread *thread)
{
    thread->leaving_kernel = true;
    if (thread_registers(thread)->rsp == thread->before.rsp)
        return;
    enter_handler(thread);
    NOTIFY_LAYERS(thread->engine, handler_entered, thread);
    thread_arrive(thread);
    thread_require_step(thread, false);
    transfers_let_go(thread);
}

/* As the kernel sees it: an rsp at the very bottom belongs to whatever lies below. */
static bool is_on_alternate_stack(const struct signal_state *signals, program_address rsp)
{
    return rsp - signals->alternate_stack - 1 < signals->alternate_stack_size;
}

void signals_finish_return(struct thread *thread)
{
    struct user_regs_struct *registers = thread_registers(thread);
    struct signal_frame *frame = find_frame(&thread->signals, thread->syscall.rsp);
    NOTIFY_LAYERS(thread->engine, handler_left, thread);
    /* Its memory may become part of the thread's own stack again. */
    if (!is_on_alternate_stack(&thread->signals, registers->rsp))
        thread->signals.alternate_stack_size = 0;
    if (!frame)
        return;
    if (frame->rip == registers->rip && frame->restarts_syscall) {
        registers->rip += SYSCALL_LENGTH;
        registers->orig_rax = registers->rax;
        registers->rax = (uint64_t)-RESTART_ALWAYS;
    } else if (frame->rip == registers->rip && frame->hook_passed) {
        thread_pass_hook(thread);
    }
    *frame = (struct signal_frame){0};
}

bool signals_on_other_stack(const struct thread *thread, program_address frame)
{
    return is_on_alternate_stack(&thread->signals, thread->tracee.registers.rsp) &&
           !is_on_alternate_stack(&thread->signals, frame);
}
