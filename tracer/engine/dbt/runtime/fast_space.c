#include "fast_space.h"
#include "cache_pool.h"
#include "contexts.h"
#include "core/core.h"
#include "core/patches.h"
#include "dbt/cache/pages.h"
#include "lifetime.h"
#include "sharing.h"
#include "step/step_engine.h"

#include <errno.h>

/* Stops at regions may cost a tenth of the time, after a start. */
enum { TOLERATED_FRACTION = 10, TOLERATED_DEBT = 10000 };

struct fast_space *fast_space_of(struct space *space)
{
    if (!fast_state(space)) {
        space->strategy_state[FAST_DEPTH] = g_new0(struct fast_space, 1);
        fast_state(space)->avoided = g_array_new(false, false, sizeof(struct address_range));
        fast_state(space)->scale = 1;
        fast_state(space)->unheard_changes =
            g_array_new(false, false, sizeof(struct address_range));
        fast_state(space)->fragile = g_array_new(false, false, sizeof(struct address_range));
    }
    return fast_state(space);
}

struct cache *fast_select_cache(struct space *space)
{
    struct cache *cache = fast_state(space) ? fast_state(space)->cache : NULL;
    if (cache) {
        cache->space = space;
        cache->avoided = fast_state(space)->avoided;
    }
    return cache;
}

void fast_give_up_cache(struct space *space)
{
    struct fast_space *fast = fast_state(space);
    struct cache *cache = fast_select_cache(space);
    if (cache && cache_is_shared(cache))
        sharing_part(space);
    else if (cache && fast->passes_cache_on)
        cache_pool_add(cache);
    else if (cache)
        cache_discard(cache);
    fast->cache = NULL;
    fast->bytes_at_look = 0;
    g_array_set_size(fast->unheard_changes, 0);
    fast->passes_cache_on = fast->must_leave = fast->wants_to_share = false;
}

void fast_space_free(struct space *space)
{
    if (!fast_state(space))
        return;
    fast_give_up_cache(space);
    g_array_unref(fast_state(space)->avoided);
    g_array_unref(fast_state(space)->fragile);
    g_array_unref(fast_state(space)->unheard_changes);
    g_clear_pointer(&space->strategy_state[FAST_DEPTH], g_free);
}

void fast_note_opening(struct fast_space *fast, int64_t microseconds)
{
    int64_t now = g_get_monotonic_time();
    fast->debt = MAX(0, fast->debt - (now - fast->debt_time) / TOLERATED_FRACTION) + microseconds;
    fast->debt_time = now;
    fast->busy |= fast->debt > TOLERATED_DEBT;
}

/* The space's patches and its hooks are then another strategy's to serve. */
static bool is_spilled(const struct space *space)
{
    return space->strategy->measures_time;
}

bool fast_take_cache_out(struct thread *thread)
{
    struct space *space = thread->space;
    halt_space(space);
    struct cache *cache = fast_select_cache(space);
    if (!thread_is_stopped(thread) || !cache)
        return false;
    for (guint i = 0; i < space->threads->len; i++)
        contexts_release(cache, space->threads->pdata[i]);
    if (!is_spilled(space))
        patches_lift_all(space);
    space->patches_stale = true;
    areas_unmap(&cache->areas, thread);
    return true;
}

void fast_dismantle(struct thread *thread)
{
    struct space *space = thread->space;
    struct fast_space *fast = fast_space_of(space);
    if (!fast->cache || !fast_take_cache_out(thread))
        return;
    const struct cache *cache = fast->cache;
    if (cache->full && cache->retired_bytes < cache->metadata_bytes / 2)
        fast->scale = MIN(3 * cache->scale, MOST_SCALE);
    statistic_add(cache->diagnostics, CACHE_REBUILDS, 1);
    LOG(cache->diagnostics, LOG_CACHE, "process %d loses its cache, which is %s", space->pid,
        cache->full        ? "full"
        : fast->must_leave ? "shared"
                           : "in the way");
    fast->is_past_pool = cache->full || !fast->must_leave;
    fast->passes_cache_on = false;
    fast_give_up_cache(space);
}

void fast_give_way(struct thread *thread, const char *reason)
{
    struct space *space = thread->space;
    fast_dismantle(thread);
    if (!thread_is_stopped(thread))
        return;
    engine_warn(thread->engine, "%s; it is single-stepped instead, which is exact but very slow",
                reason);
    statistic_add(thread->engine->diagnostics, STEPPED_PROCESSES, 1);
    fast_space_free(space);
    space->strategy = &step_strategy;
    space->patches_stale = true;
}

void fast_fall_back(struct thread *thread, int failure)
{
    if (is_spilled(thread->space)) {
        fast_dismantle(thread);
        fast_state(thread->space)->failure = failure ? failure : ENOMEM;
        return;
    }
    g_autofree char *command = process_command(thread->process->pid);
    g_autofree char *reason = g_strdup_printf("cannot map the fast engine's memory into %s: %s",
                                              command, g_strerror(failure));
    fast_give_way(thread, reason);
}

static struct cache_mode wanted_mode(struct fast_space *fast, const struct thread *thread)
{
    const struct engine *engine = thread->engine;
    fast->crowded |= engine->options.scope.all_threads && thread->process->most_threads > 1;
    fast->had_budget |= thread_allowance(thread) != UINT64_MAX;
    bool inline_regions =
        fast->busy && !fast->crowded && !engine->regions->exhausted && !is_spilled(thread->space);
    bool banks = inline_regions && engine->regions->several_used;
    return (struct cache_mode){inline_regions, banks, fast->had_budget};
}

/* The memory stays, since a program that has sandboxed itself may not be given any again. */
static void change_mode(struct cache *cache, struct cache_mode mode)
{
    const GPtrArray *threads = cache->space->threads;
    halt_space(cache->space);
    for (guint i = 0; i < threads->len; i++)
        contexts_release(cache, threads->pdata[i]);
    pages_forget(cache, EVERYWHERE);
    cache->mode = mode;
    statistic_add(cache->diagnostics, CACHE_MODE_CHANGES, 1);
    LOG(cache->diagnostics, LOG_CACHE,
        "process %d is translated again: inline regions %d, banks %d, instruction budget %d",
        cache->space->pid, mode.inline_regions, mode.banks, mode.budget);
}

/* What the same program needed before, it is likely to need again. */
static void take_from_pool(struct fast_space *fast, struct thread *thread)
{
    fast->cache = cache_pool_take(thread, fast->avoided);
    fast->bytes_at_look = fast->cache ? fast->cache->metadata_bytes : 0;
    fast->busy |= fast->cache && fast->cache->mode.inline_regions;
    fast->had_budget |= fast->cache && fast->cache->mode.budget;
}

static bool can_stay(const struct fast_space *fast, struct thread *thread, struct cache_mode mode)
{
    struct cache *cache = fast->cache;
    if (cache->full || fast->must_leave)
        return false;
    if (!cache_is_shared(cache))
        return cache_map_missing_areas(cache, thread);
    return cache_mode_equal(mode, cache->mode) &&
           (context_of(thread) || cache_map_missing_areas(cache, thread));
}

struct cache *fast_require_cache(struct thread *thread)
{
    struct space *space = thread->space;
    struct fast_space *fast = fast_space_of(space);
    if (fast->cache)
        sharing_settle(thread);
    if (thread_is_stopped(thread) && fast->cache &&
        !can_stay(fast, thread, wanted_mode(fast, thread)) && thread_is_stopped(thread))
        fast_dismantle(thread);
    if (thread_is_stopped(thread) && !fast->is_past_pool)
        take_from_pool(fast, thread);
    fast->is_past_pool = true;
    if (!thread_is_stopped(thread))
        return NULL;
    struct cache_mode mode = wanted_mode(fast, thread);
    if (fast->cache && !cache_mode_equal(mode, fast->cache->mode))
        change_mode(fast_select_cache(space), mode);
    if (!thread_is_stopped(thread))
        return NULL;
    if (!fast->cache)
        fast->cache = cache_build(thread, mode, fast->scale, fast->avoided);
    if (!fast->cache) {
        fast_fall_back(thread, errno);
        return NULL;
    }
    return fast_select_cache(space);
}
