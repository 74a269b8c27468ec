#include "fast_engine.h"
#include "cache_pool.h"
#include "collection.h"
#include "core/core.h"
#include "core/patches.h"
#include "core/stepper.h"
#include "core/syscalls.h"
#include "core/trap_guard.h"
#include "dbt/cache/dormant.h"
#include "dbt/cache/pages.h"
#include "dbt/opt/passes.h"
#include "entering.h"
#include "hook_stubs.h"
#include "kernel_writes.h"
#include "lifetime.h"
#include "mailbox.h"
#include "native.h"
#include "promotion.h"
#include "records/stream_feed.h"
#include "sharing.h"
#include "watched_syscalls.h"
#include "write_guard.h"

static bool needs_stepper(struct thread *thread)
{
    return (thread->tracee.registers.eflags & TRAP_FLAG) || regions_is_above_frame(thread) ||
           stream_resumes_attempt(thread) || thread_allowance(thread) < MOST_CHARGED ||
           /* Leaving would send the held SIGTRAP again, and it would overtake the step again. */
           (thread->guard.holding && thread->step.address == thread->tracee.registers.rip) ||
           !tracee_is_64_bit(&thread->tracee);
}

void fast_publish_suspensions(struct space *space)
{
    if (fast_select_cache(space))
        publish_suspensions(fast_select_cache(space));
}

static void step(struct thread *thread)
{
    fast_publish_suspensions(thread->space);
    stepper_step(thread);
}

void fast_resume_in_cache(struct thread *thread)
{
    if (needs_stepper(thread)) {
        step(thread);
        return;
    }
    trap_guard_leave(thread);
    trap_guard_restore_action(thread);
    if (thread_is_stopped(thread) && !enter_cache(thread))
        stepper_step(thread);
}

int fast_failure(const struct space *space)
{
    return fast_state(space) ? fast_state(space)->failure : 0;
}

uint64_t fast_translations(const struct space *space)
{
    const struct cache *cache = fast_state(space) ? fast_state(space)->cache : NULL;
    return cache ? (uint64_t)cache->exits->len + cache->counters : 0;
}

static void resume(struct thread *thread)
{
    struct space *space = thread->space;
    bool natively = can_run_natively(thread);
    if (!thread_is_stopped(thread) || !fast_state(space))
        return;
    program_address rip = thread_registers(thread)->rip;
    if (!natively) {
        fast_resume_in_cache(thread);
    } else if (patches_overlapping(space, (struct address_range){rip, rip + 1})) {
        step(thread);
    } else {
        kernel_writes_lend(space, EVERYWHERE);
        trap_guard_leave(thread);
        trap_guard_restore_action(thread);
        thread_resume(thread, THREAD_NATIVE, RESUME_FREELY, 0);
    }
}

static void settle(struct thread *thread, const struct stop *stop)
{
    (void)stop;
    struct cache *cache = fast_select_cache(thread->space);
    if (cache && cache->interrupted_at) {
        fast_state(thread->space)->stop_latency = g_get_monotonic_time() - cache->interrupted_at;
        cache->interrupted_at = 0;
    }
    if (cache && context_of(thread) && thread->before.gs_base == context_of(thread)->area.address) {
        leave_cache(cache, thread);
        return;
    }
    fast_space_of(thread->space)->unwatched = true;
    if (cache)
        hook_stubs_leave(cache, thread);
}

static void collect(struct thread *thread)
{
    if (context_of(thread))
        collect_counts(fast_select_cache(thread->space), thread);
}

static void check_and_pass_on(struct cache *cache, struct thread *thread)
{
    struct fast_space *fast = fast_state(thread->space);
    if (!fast->unwatched && !fast->must_leave && !syscalls_is_in_exec(thread) &&
        pages_forget_all_changed(cache))
        engine_warn(thread->engine,
                    "read-only code was rewritten through /proc or its file, which the fast engine "
                    "does not see; the old code may have run. Use --engine step");
    if (cache_is_shared(cache))
        return;
    fast->passes_cache_on = !fast->must_leave && cache_pool_wants(cache, thread);
    if (!fast->passes_cache_on)
        cache_shed(cache);
}

static void release(struct thread *thread)
{
    struct cache *cache = fast_select_cache(thread->space);
    bool is_last = thread->space->threads->len == 0;
    if (context_of(thread) && is_last)
        check_and_pass_on(cache, thread);
    if (context_of(thread))
        contexts_release(cache, thread);
    if (is_last && cache && cache_is_shared(cache))
        sharing_part(thread->space);
}

static void prepare_syscall(struct thread *thread, const struct system_call *call)
{
    if (call->number == SYS_exit)
        kernel_writes_before_exit(thread);
    else
        sharing_prepare_call(thread, call);
}

static void follow_fork(struct space *child, const struct space *parent)
{
    if (fast_state(parent))
        kernel_writes_lend(child, fast_state(parent)->lent);
    sharing_fork(child, parent);
}

static void add_code(struct space *space, const struct code_range *range)
{
    watched_syscalls_forget_gaps(space);
    if (fast_select_cache(space) && !sharing_ends_with_change(space, range->addresses))
        dormant_wake(fast_select_cache(space), range);
}

static void forget_code(struct space *space, struct address_range addresses)
{
    if (!fast_select_cache(space) || sharing_ends_with_change(space, addresses))
        return;
    pages_forget(fast_select_cache(space), addresses);
    write_guard_remove(fast_select_cache(space), addresses);
}

static bool occupies(const struct space *space, struct address_range addresses)
{
    const struct fast_space *fast = fast_state(space);
    return fast && fast->cache && areas_find(&fast->cache->areas, space, addresses);
}

static void vacate(struct thread *thread, struct address_range addresses)
{
    fast_dismantle(thread);
    if (addresses.end != UINT64_MAX)
        g_array_append_val(fast_state(thread->space)->avoided, addresses);
}

/* Requests come in bursts, and a turn of the event loop takes longer than most of them. */
static bool serve_burst(struct cache *cache)
{
    enum { PATIENCE = 5, LONGEST_BURST = 200 }; /* microseconds */
    bool any = mailbox_serve(cache);
    if (!any || cache->space->engine->contention.is_crowded)
        return any;
    int64_t start = g_get_monotonic_time();
    for (int64_t now = start, latest = start;
         !cache->interrupted_at && now - latest <= PATIENCE && now - start < LONGEST_BURST;) {
        bool served = mailbox_serve(cache);
        now = g_get_monotonic_time();
        latest = served ? now : latest;
    }
    return true;
}

static bool poll_space(struct space *space)
{
    struct cache *cache = fast_select_cache(space);
    if (!cache)
        return false;
    bool rung = hook_stubs_serve(cache) || write_guard_serve(cache);
    if (serve_burst(cache) || rung)
        return true;
    return (!fast_state(space)->must_leave && promotion_work(cache)) || rings_drain(cache);
}

static void deliver_records(struct space *space)
{
    if (fast_select_cache(space))
        rings_catch_up(fast_select_cache(space), false);
}

static void doze(struct space *space, struct sleep *sleep)
{
    struct cache *cache = fast_select_cache(space);
    if (!cache)
        return;
    rings_catch_up(cache, true);
    mailbox_doze(cache, sleep);
    sleep->is_brief |= cache->hook_stubs->len > 0;
    if (promotion_is_eager(cache))
        sleep->until = MIN(sleep->until, cache->promotion.due);
}

static void wake(struct space *space)
{
    if (fast_select_cache(space))
        fast_select_cache(space)->common->tracer_asleep = false;
}

static void date_calls(struct space *space)
{
    for (guint i = 0; i < space->threads->len; i++) {
        struct thread *thread = space->threads->pdata[i];
        if (thread->resume_state == THREAD_IN_CACHE &&
            !atomic_exchange(&context_of(thread)->shared->call_dated, true))
            thread->wait.started = g_get_monotonic_time();
    }
}

static uint64_t uncollected(const struct space *space)
{
    uint64_t instructions = 0;
    for (guint i = 0; i < space->threads->len; i++) {
        const struct thread *thread = space->threads->pdata[i];
        if (context_of(thread))
            instructions += estimate_uncollected(fast_state(space)->cache, context_of(thread));
    }
    return instructions;
}

static uint64_t sample_context(const struct cache *cache, struct thread_context *context)
{
    uint64_t before = context->sampled_instructions;
    bool counts = !context->was_in_region;
    context->sampled_instructions = estimate_uncounted(cache, context);
    context->was_in_region = false;
    return counts ? context->sampled_instructions - MIN(before, context->sampled_instructions) : 0;
}

static bool sample_uncounted(struct space *space, uint64_t *instructions)
{
    const struct cache *cache = fast_select_cache(space);
    if (!cache || space->engine->options.patch || space->engine->regions->exhausted)
        return false;
    *instructions = 0;
    for (guint i = 0; i < space->threads->len; i++)
        if (context_of(space->threads->pdata[i]))
            *instructions += sample_context(cache, context_of(space->threads->pdata[i]));
    for (guint i = 0; i < cache->free_contexts->len; i++)
        *instructions += sample_context(cache, cache->free_contexts->pdata[i]);
    return true;
}

static bool sees_every_syscall(const struct space *space)
{
    return !space->engine->options.patch;
}

static void refuse_shadow_stack(struct thread *thread, const char *command)
{
    g_autofree char *reason = g_strdup_printf("%s uses a shadow stack", command);
    fast_give_way(thread, reason);
}

const struct strategy fast_strategy = {
    .resume = resume,
    .settle = settle,
    .collect = collect,
    .release = release,
    .prepare_syscall = prepare_syscall,
    .before_kernel_writes = kernel_writes_before_resume,
    .fork = follow_fork,
    .add_code = add_code,
    .forget_code = forget_code,
    .occupies = occupies,
    .vacate = vacate,
    .poll = poll_space,
    .doze = doze,
    .wake = wake,
    .deliver_records = deliver_records,
    .date_calls = date_calls,
    .uncollected = uncollected,
    .sample_uncounted = sample_uncounted,
    .sees_every_syscall = sees_every_syscall,
    .refuse_shadow_stack = refuse_shadow_stack,
    .close = fast_space_free,
    .finish = cache_pool_free,
};
