#include "entering.h"
#include "banks.h"
#include "collection.h"
#include "control/run_control.h"
#include "core/core.h"
#include "dbt/cache/arenas.h"
#include "dbt/ir/decoding.h"
#include "mailbox.h"
#include "recovery.h"
#include "running_total.h"
#include "test_interrupts.h"
#include "translate.h"
#include "watched_syscalls.h"
#include "write_guard.h"

/* What a region's opening and closing cost on an idle machine, in microseconds. */
enum { OPENING_COST = 200, STOPS_PER_OPENING = 6, MANY_STEPS = 100000 };
static const uint64_t most_budget = UINT64_C(1) << 55;

static void catch_up_with_native_code(struct fast_space *fast, struct thread *thread)
{
    int64_t start = g_get_monotonic_time();
    fast->unwatched = false;
    thread->space->code_stale = true;
    space_refresh(thread->space);
    if (fast->cache && !fast->must_leave)
        pages_forget_all_changed(fast_select_cache(thread->space));
    if (thread->scope->region.kind != REGION_NONE)
        fast_note_opening(fast, g_get_monotonic_time() - start);
}

static struct entry entry_of(const struct cache *cache, const struct thread *thread)
{
    struct entry entry = {thread->tracee.registers.rip, variant_of_thread(thread)};
    if (thread->hook_passed && hooks_at_entry(cache, entry))
        entry.address |= PAST_HOOK;
    return entry;
}

/* Says where the thread's counts go. It may end meanwhile. */
static void set_charge(struct cache *cache, struct thread *thread, enum variant variant)
{
    struct thread_context *context = context_of(thread);
    struct charge charge = regions_outer_charge(thread);
    bool is_inline = cache->mode.inline_regions && variant != VARIANT_WHOLE;
    context->was_in_region |= variant != VARIANT_IDLE;
    context->lease = is_inline ? regions_lease(thread) : (struct lease){0};
    if (is_inline) {
        left_out_pin(thread);
        charge = (struct charge){!context->lease.skipped,
                                 cache->mode.banks ? thread->scope->region.index
                                                   : thread->engine->regions->first_used};
    } else if (variant == VARIANT_IDLE) {
        return;
    }
    int64_t start = g_get_monotonic_time();
    /* Collecting also takes what the counters hold from the thread's instruction budget. */
    if (charge.counted != context->is_counted)
        collect_counts(cache, thread);
    context->is_counted = charge.counted;
    if (variant != VARIANT_IDLE || !cache->mode.banks)
        banks_choose(cache, thread, charge.region);
    if (variant_region(variant) != REGION_NONE)
        fast_note_opening(fast_space_of(thread->space), g_get_monotonic_time() - start);
}

static struct call_frame frame_of(const struct open_region *call)
{
    return (struct call_frame){call->entry_rsp, call->left_at, call->goroutine, call->depth};
}

static void fill_context(struct thread *thread)
{
    struct shared_context *shared = context_of(thread)->shared;
    shared->lease = context_of(thread)->lease.calls;
    shared->frames[false] = frame_of(&thread->scope->region);
    shared->frames[true] = frame_of(&thread->scope->exclusion);
    shared->region = thread->scope->region.index;
    shared->budget = (int64_t)MIN(thread_allowance(thread), most_budget);
    shared->stops_at_pause = thread->turn_end != 0;
    shared->goal_rsp = control_goal_rsp(thread);
    shared->waiting = shared->asleep = 0;
    shared->call_dated = false;
}

void publish_suspensions(struct cache *cache)
{
    const struct space *space = cache->space;
    cache->common->highest_suspended_frame = suspensions_highest_frame(space);
    for (size_t i = 0; space->scope->go_switch && i < GOROUTINE_BUCKETS; i++)
        cache->common->suspended_goroutines[i] = space->scope->suspensions.buckets[i];
}

static void start(struct cache *cache, struct thread *thread, struct entry_point *entry_point)
{
    struct user_regs_struct *registers = thread_registers(thread);
    struct thread_context *context = context_of(thread);
    set_charge(cache, thread, variant_outer(entry_point->entry.variant));
    if (!thread_is_stopped(thread))
        return;
    contexts_prepare_returns(cache, context, entry_point->entry.variant);
    fill_context(thread);
    publish_suspensions(cache);
    mailbox_obey_call_rules(cache);
    watched_syscalls_update(cache, thread);
    ring_begin(thread);
    context->interrupted = false;
    context->own_gs_base = registers->gs_base;
    registers->gs_base = context->area.address;
    registers->rip = entry_point_address(entry_point, ENTRY_BY_JUMP);
    context->shared->spills[GPR_R11] = registers->r11;
    registers->orig_rax = UINT64_MAX;
    if (!test_hooks_interrupt(cache, thread))
        thread_resume(thread, THREAD_IN_CACHE, RESUME_FREELY, 0);
}

static void note_stepping(struct fast_space *fast, struct thread *thread)
{
    if (++fast->stepped == MANY_STEPS && !thread->engine->caught &&
        !thread->engine->emulated_queries)
        engine_warn(thread->engine, "the program often runs instructions that have to be single-"
                                    "stepped, such as its own uses of gs; the counts are exact, "
                                    "but it is slow");
}

bool enter_cache(struct thread *thread)
{
    struct fast_space *fast = fast_space_of(thread->space);
    if (fast->unwatched)
        catch_up_with_native_code(fast, thread);
    if (!space_require_code(thread->space, thread_registers(thread)->rip))
        return false;
    struct cache *cache = fast_require_cache(thread);
    if (!cache)
        return true;
    write_guard_open(cache, thread);
    struct entry_point *entry_point = NULL;
    if (contexts_take(cache, thread))
        entry_point = translate(
            cache, (struct translation_request){entry_of(cache, thread), ENTRY_BY_JUMP}, thread);
    if (!thread_is_stopped(thread))
        return true;
    if (!context_of(thread) || cache->arenas->len == 0) {
        fast_fall_back(thread, cache->areas.failure);
        return true;
    }
    if (!entry_point || entry_point->fragment->is_odd) {
        note_stepping(fast, thread);
        return false;
    }
    if (context_of(thread)->regions_opened != thread->scope->regions_opened)
        fast_note_opening(fast, MAX(OPENING_COST, STOPS_PER_OPENING * fast->stop_latency));
    fast->busy |= thread->scope->regions_opened && cache->diagnostics->test_hooks.inline_regions;
    context_of(thread)->regions_opened = thread->scope->regions_opened;
    start(cache, thread, entry_point);
    return true;
}

void leave_cache(struct cache *cache, struct thread *thread)
{
    struct thread_context *context = context_of(thread);
    if (!recover(cache, thread)) {
        GError *error = NULL;
        fail(&error,
             "lost track of thread %d, which has overwritten optally's memory or jumped "
             "into it; --engine step keeps nothing in the program",
             thread->tracee.tid);
        engine_abort(thread->engine, error);
    }
    statistic_add(cache->diagnostics, SIGNALS_IN_CACHE, thread->signals.due != 0);
    thread_registers(thread)->gs_base = context->own_gs_base;
    /* In the cache only a test hook sets the trap flag, and after a `popf` the kernel takes it for
     * the program's. */
    thread_registers(thread)->eflags &= ~(uint64_t)TRAP_FLAG;
    if (!context->shared->call_dated)
        thread->wait.started = 0;
    regions_end_lease(thread->engine, context->lease.calls, context->shared->lease);
    context->lease.calls = 0;
    running_total_update(cache, thread);
    if (thread->has_budget)
        collect_counts(cache, thread);
}
