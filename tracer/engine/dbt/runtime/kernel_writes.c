#include "kernel_writes.h"
#include "contexts.h"
#include "core/core.h"
#include "core/syscall_outputs.h"
#include "fast_space.h"
#include "watched_syscalls.h"
#include "write_guard.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Below rsp: for a signal's frame, and for the buffers of the tracer's own calls. */
enum { STACK_BYTES = 1 << 16 };

void kernel_writes_watch(struct cache *cache)
{
    for (size_t i = 0; i < LENDING_CALLS; i++)
        watched_syscalls_add(cache, syscall_lending_calls[i]);
    watched_syscalls_add(cache, SYS_process_vm_writev);
}

/* NULL unless its guard needs this foresight. */
static struct cache *wary_cache(const struct space *space)
{
    struct cache *cache = fast_state(space) ? fast_state(space)->cache : NULL;
    return cache && write_guard_fails_kernel(cache) ? cache : NULL;
}

static void release(const struct space *space, struct address_range addresses)
{
    struct cache *cache = wary_cache(space);
    if (cache)
        write_guard_release(cache, addresses);
}

void kernel_writes_lend(struct space *space, struct address_range addresses)
{
    if (addresses.start == addresses.end)
        return;
    struct address_range *lent = &fast_space_of(space)->lent;
    lent->start = lent->end ? MIN(lent->start, addresses.start) : addresses.start;
    lent->end = MAX(lent->end, addresses.end);
    release(space, addresses);
}

static void lend_every_space(const struct engine *engine)
{
    for (guint i = 0; i < engine->spaces->len; i++)
        if (fast_state(engine->spaces->pdata[i]))
            kernel_writes_lend(engine->spaces->pdata[i], EVERYWHERE);
}

static void expect_call(struct space *space, const struct system_call *call)
{
    /* Its pid may be of another namespace. */
    if (call->number == SYS_process_vm_writev)
        lend_every_space(space->engine);
    kernel_writes_lend(space, syscall_lent_memory(space, call));
    struct cache *cache = wary_cache(space);
    if (!cache)
        return;
    struct syscall_outputs outputs = syscall_outputs_of(space, call);
    for (size_t i = 0; i < G_N_ELEMENTS(outputs.ranges); i++)
        write_guard_release(cache, outputs.ranges[i]);
}

void kernel_writes_before_call(struct thread *thread, const struct system_call *call)
{
    context_of(thread)->call = *call;
    context_of(thread)->call.in_progress = true;
    expect_call(thread->space, call);
    if (wary_cache(thread->space))
        write_guard_note_call(wary_cache(thread->space));
}

static struct address_range stack_of(const struct thread *thread)
{
    program_address rsp = thread->tracee.registers.rsp;
    return (struct address_range){rsp - MIN(rsp, STACK_BYTES), rsp};
}

void kernel_writes_before_resume(struct thread *thread)
{
    if (thread->syscall.in_progress)
        expect_call(thread->space, &thread->syscall);
    release(thread->space, stack_of(thread));
}

static bool call_may_reach(const struct space *space, const struct system_call *call,
                           struct address_range addresses)
{
    if (!call->in_progress)
        return false;
    struct syscall_outputs outputs = syscall_outputs_of(space, call);
    for (size_t i = 0; i < G_N_ELEMENTS(outputs.ranges); i++)
        if (ranges_overlap(outputs.ranges[i], addresses))
            return true;
    return false;
}

static bool thread_may_reach(const struct thread *thread, struct address_range addresses)
{
    if (thread->resume_state != THREAD_IN_CACHE)
        return ranges_overlap(stack_of(thread), addresses) ||
               call_may_reach(thread->space, &thread->syscall, addresses);
    return !context_of(thread)->asks_about_all_calls ||
           call_may_reach(thread->space, &context_of(thread)->call, addresses);
}

/* What a program had lent before the tracer came is not known. */
bool kernel_writes_are_foreseeable(const struct space *space)
{
    return !space->engine->attached && fast_state(space)->lent.end != EVERYWHERE.end;
}

bool kernel_writes_may_reach(const struct space *space, struct address_range addresses)
{
    if (ranges_overlap(fast_state(space)->lent, addresses))
        return true;
    for (guint i = 0; i < space->threads->len; i++)
        if (thread_may_reach(space->threads->pdata[i], addresses))
            return true;
    return false;
}

static bool holds_robust_futexes(const struct thread *thread)
{
    program_address address = 0;
    size_t size = 0;
    struct robust_list_head head;
    if (syscall(SYS_get_robust_list, thread->tracee.tid, &address, &size) != 0)
        return true;
    return address &&
           (memory_read(thread->space->memory, address, &head, sizeof head) != sizeof head ||
            GPOINTER_TO_SIZE(head.list.next) != address || head.list_op_pending);
}

/* The word that the kernel clears when the thread ends; EVERYWHERE if it does not say. */
static struct address_range cleared_tid_of(struct thread *thread)
{
    struct address_range word = EVERYWHERE;
    struct injection injection = thread_begin_injection(thread);
    if (injection_syscall(&injection, SYS_prctl,
                          (uint64_t[6]){PR_GET_TID_ADDRESS, injection.scratch}) == 0)
        word = range_at(space_read_word(thread->space, injection.scratch), sizeof(pid_t));
    thread_end_injection(thread, &injection);
    return word;
}

void kernel_writes_before_exit(struct thread *thread)
{
    struct cache *cache = fast_select_cache(thread->space);
    if (cache && g_tree_nnodes(cache->guarded_pages) > 0)
        write_guard_release(cache,
                            holds_robust_futexes(thread) ? EVERYWHERE : cleared_tid_of(thread));
}
