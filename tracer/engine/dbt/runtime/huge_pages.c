#include "huge_pages.h"
#include "contexts.h"
#include "dbt/cache/arenas.h"

#include "tracer/linux.h"

enum { LARGE_HOT_CODE = 96 * 1024, MOST_THREADS = 8 };
/* In microseconds. The move takes longer than a short run, or an idle thread, could gain. */
enum { LEAST_AGE = 300000 };

void huge_pages_collapse(const struct area *area, size_t start, size_t end)
{
    for (size_t at = start & -(size_t)HUGE_PAGE_BYTES; at < end; at += HUGE_PAGE_BYTES)
        madvise(area->view + at, HUGE_PAGE_BYTES, MADV_COLLAPSE);
}

/* `done` is how far the area has been. */
static void collapse(const struct area *area, size_t start, size_t end, uint32_t *done)
{
    huge_pages_collapse(area, MAX(*done, start), end);
    *done = (uint32_t)MAX(*done, align_up(end, HUGE_PAGE_BYTES));
}

static size_t used(const struct zone *zone)
{
    return zone->next - zone->start;
}

static bool tend_arena(struct arena *arena)
{
    if (used(&arena->zones[ZONE_HOT]) < LARGE_HOT_CODE)
        return false;
    for (struct zone *zone = arena->zones; zone <= &arena->zones[ZONE_CODE]; zone++)
        collapse(&arena->area, zone->start, zone->next, &zone->huge_end);
    return true;
}

void huge_pages_tend(struct cache *cache)
{
    if (g_get_monotonic_time() - cache->built_at < LEAST_AGE)
        return;
    bool large = false;
    for (guint i = 0; i < cache->arenas->len; i++)
        large |= tend_arena(cache->arenas->pdata[i]);
    if (!large)
        return;
    collapse(&cache->common_area, 0, 1, &cache->common_huge_end);
    const GPtrArray *threads = cache->space->threads;
    for (guint i = 0, busy = 0; i < threads->len && busy < MOST_THREADS; i++) {
        struct thread_context *context = context_of(threads->pdata[i]);
        if (!context || (threads->len > 1 && context->cpu_time < LEAST_AGE))
            continue;
        busy++;
        collapse(&context->area, 0, CONTEXT_AT(counters, cache->counters), &context->huge_end);
    }
}
