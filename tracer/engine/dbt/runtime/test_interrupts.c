#include "test_interrupts.h"
#include "contexts.h"
#include "core/core.h"
#include "core/trap_guard.h"
#include "mailbox.h"

#include <unistd.h>

enum { LONGEST_SEQUENCE = 20 * MOST_GAPS };

static int steps_to_make(int most)
{
    static GRand *random;
    if (!random)
        random = g_rand_new_with_seed((guint32)most);
    /* Now and then further, or a longer sequence would never be passed. The longest is the search
     * through all gaps before a system call. */
    for (int odds = 8; most < LONGEST_SEQUENCE * 2 && g_rand_int_range(random, 0, odds) == 0;
         odds = 4)
        most *= 4;
    return g_rand_int_range(random, 1, most + 1);
}

/* These would show the trap flag. */
static bool can_be_stepped(const struct thread *thread)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    size_t size =
        memory_read(thread->space->memory, thread->tracee.registers.rip, bytes, sizeof bytes);
    const struct instruction_form *form = decode(bytes, size);
    return form && form->flow != FLOW_SYSCALL && !form->pushes_flags && !form->pops_flags;
}

/* False if anything else came of it, which the event loop then finds. */
static bool step_once(struct thread *thread)
{
    struct stop stop;
    siginfo_t info;
    if (!tracee_resume(&thread->tracee, RESUME_ONE_STEP, 0) ||
        !stop_queue_wait_for(&thread->engine->stops, thread->tracee.tid, &stop))
        return false;
    if (stop.kind == STOP_SIGNAL && stop.signal == SIGTRAP &&
        tracee_get_siginfo(&thread->tracee, &info) && info.si_code == TRAP_TRACE)
        return tracee_load_registers(&thread->tracee);
    stop_queue_put_back(&thread->engine->stops, &stop);
    return false;
}

bool test_hooks_interrupt(struct cache *cache, struct thread *thread)
{
    if (!cache->diagnostics->test_hooks.interrupt_after)
        return false;
    int steps = steps_to_make((int)cache->diagnostics->test_hooks.interrupt_after);
    trap_guard_enter(thread);
    thread_note_resumed(thread, THREAD_IN_CACHE);
    bool stopped = true;
    for (; steps > 0 && stopped && !context_of(thread)->interrupted && can_be_stepped(thread);
         steps--) {
        stopped = step_once(thread);
        mailbox_serve(cache);
    }
    trap_guard_leave(thread);
    /* What cannot be stepped here is left to the stepper, with no handler in between. */
    thread_require_step(thread, steps > 0);
    uint64_t blocked = 0;
    if (stopped && steps == 0 && tracee_get_signal_mask(&thread->tracee, &blocked) &&
        !(blocked & signal_bit(SIGURG)))
        tgkill(thread->process->pid, thread->tracee.tid, SIGURG);
    if (stopped)
        tracee_resume(&thread->tracee, RESUME_TO_INTERRUPT, 0);
    return true;
}
