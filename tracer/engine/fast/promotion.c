#include "promotion.h"
#include "harvest.h"
#include "hot_path.h"
#include "probing.h"
#include "translate.h"

/* Enough runs to tell which way branches go, and to expect as many again. */
enum { HOT_RUNS = 2000 };
/* Looking takes cache lines from the program, so it gets rarer while nothing is found. */
enum { FIRST_INTERVAL = 2000, LONGEST_INTERVAL = 64000, COUNTERS_PER_MICROSECOND = 8, BATCH = 8 };

static uint64_t hot_runs(void)
{
    return probing_is_hasty() ? 1 : HOT_RUNS;
}

static void set_threshold(struct cache *cache, const struct fragment *fragment, uint64_t runs)
{
    GArray *thresholds = cache->promotion.thresholds;
    if (thresholds->len <= fragment->first_counter)
        g_array_set_size(thresholds, fragment->first_counter + 1);
    g_array_index(thresholds, uint32_t, fragment->first_counter) = (uint32_t)MIN(runs, UINT32_MAX);
}

void promotion_watch(struct cache *cache, const struct fragment *fragment)
{
    if (fragment->can_be_hot)
        set_threshold(cache, fragment, hot_runs());
}

/* Its runs so far may all have come along the new path, so it has to earn them again. */
static void note_absorbed(struct cache *cache, const struct fragment *fragment,
                          const uint64_t *counters)
{
    if (!fragment->retired)
        set_threshold(cache, fragment, counters[fragment->first_counter] + hot_runs());
}

static void promote(struct cache *cache, struct fragment *cold, const uint64_t *counters)
{
    static struct path path;
    set_threshold(cache, cold, 0);
    if (cold->retired)
        return;
    hot_path_follow(&path, cache, cold, counters, note_absorbed);
    struct fragment *hot = translate_path(cache, cold->arena, &path, cold->landing);
    if (hot)
        hot->basis = cold;
}

/* Goes on through the counters of one thread. False at their end. */
static bool look_further(struct cache *cache, const struct slot *slot)
{
    struct promotion *promotion = &cache->promotion;
    const uint64_t *counters = slot->local->counters;
    struct address_range touched = harvest_next_touched(cache, slot, promotion->next);
    size_t end = MIN(touched.end, promotion->thresholds->len);
    int promoted = 0;
    size_t i = touched.start;
    for (; i < end && promoted < BATCH; i++) {
        uint32_t threshold = g_array_index(promotion->thresholds, uint32_t, i);
        if (threshold == 0 || counters[i] < threshold)
            continue;
        promote(cache, cache->owners->pdata[i], counters);
        promotion->found = true;
        promoted = cache->common->bell ? BATCH : promoted + 1;
    }
    promotion->next = i;
    return touched.start < end;
}

static bool look(struct cache *cache)
{
    struct promotion *promotion = &cache->promotion;
    const GPtrArray *threads = cache->space->threads;

    for (; promotion->thread < threads->len; promotion->thread++, promotion->next = 0) {
        const struct thread *thread = threads->pdata[promotion->thread];
        if (thread->motion == MOTION_CACHED && look_further(cache, thread->slot))
            return true;
    }
    promotion->interval = promotion->found
                              ? FIRST_INTERVAL
                              : CLAMP(2 * promotion->interval, FIRST_INTERVAL, LONGEST_INTERVAL);
    promotion->due = g_get_monotonic_time() +
                     MAX(promotion->interval, cache->counters / COUNTERS_PER_MICROSECOND);
    promotion->thread = 0;
    promotion->found = false;
    return false;
}

bool promotion_work(struct cache *cache)
{
    return g_get_monotonic_time() >= cache->promotion.due && look(cache);
}

void promotion_hurry(struct cache *cache)
{
    while (look(cache))
        continue;
}

bool promotion_is_eager(const struct cache *cache)
{
    return cache->promotion.thresholds->len > 0 && cache->promotion.interval < LONGEST_INTERVAL;
}
