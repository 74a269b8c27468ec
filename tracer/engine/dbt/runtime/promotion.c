#include "promotion.h"
#include "collection.h"
#include "dbt/opt/tuning.h"
#include "hot_graph.h"
#include "huge_pages.h"
#include "write_guard.h"

enum { GROWTH = 4 };
/* Looking takes cache lines from the program, so it gets rarer while nothing is found. */
enum {
    FIRST_INTERVAL = 2000,
    LONGEST_INTERVAL = 64000,
    LONGEST_TURN = 500,
    COUNTERS_PER_MICROSECOND = 8,
    MICROSECONDS_PER_THREAD = 200,
    COUNTERS_PER_STEP = 4096
};

enum { UNKNOWN_THRESHOLD = 0 };
#define NEVER_HOT UINT32_MAX

/* 0 means never. */
static void set_threshold(struct cache *cache, size_t counter, uint64_t value)
{
    g_array_index(cache->promotion.thresholds, uint32_t, counter) =
        value > 0 && value < NEVER_HOT ? (uint32_t)value : NEVER_HOT;
}

static uint64_t hot_runs(const struct cache *cache)
{
    return cache->diagnostics->test_hooks.all_hot ? 1 : cache->tuning->hot_runs;
}

static uint64_t graph_threshold(const struct cache *cache, const struct fragment *graph)
{
    bool is_again = graph->is_hot && !cache->diagnostics->test_hooks.all_hot;
    return hot_runs(cache) << (is_again ? graph->layouts + 2 : 0);
}

static bool should_grow(const struct cache *cache, const struct fragment *graph, uint64_t runs)
{
    return cache->diagnostics->test_hooks.all_hot || graph->has_grown ||
           (graph->is_hot && runs >= cache->tuning->very_hot_runs);
}

static uint64_t first_threshold(const struct cache *cache, struct fragment *owner)
{
    if (owner && fragment_host(owner)->can_be_hot)
        return graph_threshold(cache, fragment_host(owner));
    return owner && owner->can_change ? write_guard_threshold(cache, owner) : 0;
}

static void promote(struct cache *cache, uint32_t counter, const uint64_t *counters)
{
    struct fragment *graph = fragment_host(cache->owners->pdata[counter]);
    uint64_t runs = counters[counter];
    if (graph->can_change && !graph->retired)
        write_guard_add(cache, graph);
    bool is_gone =
        graph->retired || (graph->can_be_hot && hot_graph_replace(cache, graph, counters, runs,
                                                                  should_grow(cache, graph, runs)));
    set_threshold(cache, counter, is_gone ? 0 : GROWTH * runs);
}

static bool is_dormant(const struct cache *cache, const struct fragment *fragment)
{
    return !fragment->retired &&
           !space_find_code(cache->space, fragment->entry.address & ~PAST_HOOK);
}

static bool is_hot(struct cache *cache, size_t counter, uint64_t runs)
{
    const uint32_t *threshold = &g_array_index(cache->promotion.thresholds, uint32_t, counter);
    if (*threshold == UNKNOWN_THRESHOLD)
        set_threshold(cache, counter, first_threshold(cache, cache->owners->pdata[counter]));
    return *threshold != NEVER_HOT && runs >= *threshold &&
           !is_dormant(cache, cache->owners->pdata[counter]);
}

/* Goes on a little through the counters of one bank. False at their end. */
static bool look_further(struct cache *cache, const struct bank *bank)
{
    struct promotion *promotion = &cache->promotion;
    if (promotion->next >= promotion->touched_end) {
        struct address_range touched = next_touched_counters(cache, bank, promotion->next);
        promotion->next = touched.start;
        promotion->touched_end = MIN(touched.end, promotion->thresholds->len);
        if (promotion->next >= promotion->touched_end)
            return false;
    }

    const uint64_t *counters = bank->counters;
    size_t i = promotion->next, end = MIN(promotion->touched_end, i + COUNTERS_PER_STEP);
    /* Most counters are small, and their thresholds need not be known. */
    uint64_t least = hot_runs(cache);
    while (i < end && (counters[i] < least || !is_hot(cache, i, counters[i])))
        i++;
    promotion->next = MIN(i + 1, end);
    if (i < end) {
        promote(cache, (uint32_t)i, counters);
        promotion->found = true;
    }
    return true;
}

/* Most of a large program's threads sleep, and each has counters to look through. */
static bool may_have_run(const struct cache *cache, struct thread_context *context)
{
    const struct thread *thread = context->thread;
    const struct promotion *promotion = &cache->promotion;
    if (!thread || thread->resume_state != THREAD_IN_CACHE)
        return false;
    if (thread->space->threads->len == 1 || promotion->bank || promotion->next ||
        cache->diagnostics->test_hooks.all_hot)
        return true;
    int64_t before = context->cpu_time;
    context->cpu_time = thread_cpu_time(thread->tracee.tid);
    return context->cpu_time != before || before == 0;
}

static bool look(struct cache *cache)
{
    SPEND_TIME_ON(cache->diagnostics, PURPOSE_LAYOUT);
    struct promotion *promotion = &cache->promotion;
    const GPtrArray *contexts = cache->contexts;
    g_array_set_size(promotion->thresholds, cache->owners->len);

    for (; promotion->context < contexts->len;
         promotion->context++, promotion->bank = promotion->next = promotion->touched_end = 0) {
        struct thread_context *context = contexts->pdata[promotion->context];
        if (!may_have_run(cache, context))
            continue;
        for (; promotion->bank < context->banks->len;
             promotion->bank++, promotion->next = promotion->touched_end = 0)
            if (look_further(cache, context_bank(context, promotion->bank)))
                return true;
    }
    promotion->interval = promotion->found
                              ? FIRST_INTERVAL
                              : CLAMP(2 * promotion->interval, FIRST_INTERVAL, LONGEST_INTERVAL);
    promotion->due = g_get_monotonic_time() +
                     MAX(promotion->interval,
                         cache->counters / COUNTERS_PER_MICROSECOND +
                             (contexts->len - cache->free_contexts->len) * MICROSECONDS_PER_THREAD);
    huge_pages_tend(cache);
    promotion->context = 0;
    promotion->found = false;
    return false;
}

bool promotion_work(struct cache *cache)
{
    int64_t start = g_get_monotonic_time();
    if (start < cache->promotion.due)
        return false;
    while (look(cache))
        if (cache->common->bell || g_get_monotonic_time() - start > LONGEST_TURN)
            return true;
    return false;
}

void promotion_hurry(struct cache *cache)
{
    while (look(cache))
        continue;
}

bool promotion_is_eager(const struct cache *cache)
{
    return cache->owners->len > 0 && cache->promotion.interval < LONGEST_INTERVAL;
}
