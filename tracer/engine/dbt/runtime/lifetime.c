#include "lifetime.h"
#include "contexts.h"
#include "core/core.h"
#include "core/syscalls.h"
#include "dbt/cache/arenas.h"
#include "dbt/cache/dormant.h"
#include "dbt/cache/pages.h"
#include "dbt/opt/tuning.h"
#include "hook_stubs.h"
#include "kernel_writes.h"
#include "mailbox.h"
#include "watched_syscalls.h"
#include "write_guard.h"

#include <errno.h>
#include <sys/mman.h>

enum { FRAGMENT_CHUNK_BYTES = 1 << 21 };

static bool map_common(struct cache *cache, struct thread *thread)
{
    struct area_request request = {.size = sizeof(struct common) + cache_context_bytes(cache)};
    if (!cache_add_remote_area(cache, thread, request, &cache->common_area))
        return false;
    cache->common = (struct common *)(void *)cache->common_area.view;
    mailbox_open(cache);
    watched_syscalls_open(cache);
    kernel_writes_watch(cache);
    contexts_add_first(cache);
    return true;
}

struct cache *cache_build(struct thread *thread, struct cache_mode mode, unsigned scale,
                          const GArray *avoided)
{
    struct cache *cache = g_new(struct cache, 1);
    *cache = (struct cache){
        .spaces = g_ptr_array_new(),
        .space = thread->space,
        .diagnostics = thread->engine->diagnostics,
        .avoided = avoided,
        .tuning = tuning_for(thread->engine->options.observer),
        .mode = mode,
        .scale = scale,
        .keeps_totals = thread->engine->options.pinning.repeatable,
        .built_at = g_get_monotonic_time(),
        .arenas = g_ptr_array_new_with_free_func(arena_free),
        .contexts = g_ptr_array_new_with_free_func(context_free),
        .free_contexts = g_ptr_array_new(),
        .hook_stubs = g_ptr_array_new_with_free_func(hook_stubs_free),
        .unreachable = g_hash_table_new(NULL, NULL),
        .owners = g_ptr_array_new(),
        .weights = g_array_new(false, true, sizeof(int16_t)),
        .exits = g_array_new(false, false, sizeof(struct exit)),
        .origins = g_array_new(false, false, sizeof(struct origin)),
        .dormant = dormant_new(),
        .spanning = g_ptr_array_new(),
        .guarded_pages = address_tree_new(),
        .pages = g_hash_table_new_full(NULL, NULL, NULL, page_free),
        .promotion.unpredictable = g_hash_table_new(NULL, NULL),
        .promotion.thresholds = g_array_new(false, true, sizeof(uint32_t)),
        .bank_words = g_hash_table_new(NULL, NULL),
    };
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        cache->entries[variant] = g_hash_table_new(NULL, NULL);
    obstack_specify_allocation(&cache->fragments, FRAGMENT_CHUNK_BYTES, _Alignof(struct fragment),
                               g_malloc, g_free);
    g_ptr_array_add(cache->spaces, thread->space);
    areas_init(&cache->areas);
    if (map_common(cache, thread)) {
        statistic_add(cache->diagnostics, CACHE_BUILDS, 1);
        LOG(cache->diagnostics, LOG_CACHE, "process %d gets a cache", thread->space->pid);
        return cache;
    }
    int failure = cache->areas.failure;
    areas_unmap(&cache->areas, thread);
    cache_discard(cache);
    errno = failure;
    return NULL;
}

static void note_sizes(struct cache *cache)
{
    static const enum statistic uses[ZONE_COUNT] = {[ZONE_HOT] = BYTES_OF_HOT_CODE,
                                                    [ZONE_CODE] = BYTES_OF_CODE,
                                                    [ZONE_EXIT_STUBS] = BYTES_OF_EXIT_STUBS,
                                                    [ZONE_WORDS] = BYTES_OF_CODE};
    for (guint i = 0; i < cache->arenas->len; i++) {
        const struct zone *zones = ((const struct arena *)cache->arenas->pdata[i])->zones;
        for (enum zone_kind kind = 0; kind < ZONE_COUNT; kind++)
            statistic_add(cache->diagnostics, uses[kind], zones[kind].next - zones[kind].start);
    }
    statistic_add(cache->diagnostics, BYTES_OF_COUNTERS, cache->counters * sizeof(uint64_t));
}

void cache_discard(struct cache *cache)
{
    note_sizes(cache);
    write_guard_close(cache);
    mailbox_close(cache);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        g_hash_table_unref(cache->entries[variant]);
        g_clear_pointer(&cache->chains[variant], g_hash_table_unref);
    }
    g_ptr_array_unref(cache->spaces);
    g_ptr_array_unref(cache->arenas);
    g_ptr_array_unref(cache->contexts);
    g_ptr_array_unref(cache->free_contexts);
    g_ptr_array_unref(cache->hook_stubs);
    g_hash_table_unref(cache->unreachable);
    g_ptr_array_unref(cache->owners);
    g_array_unref(cache->weights);
    g_array_unref(cache->exits);
    g_array_unref(cache->origins);
    g_tree_unref(cache->guarded_pages);
    g_array_unref(cache->dormant);
    g_ptr_array_unref(cache->spanning);
    g_hash_table_unref(cache->pages);
    g_queue_clear(&cache->snapshots);
    g_hash_table_unref(cache->bank_words);
    g_array_unref(cache->promotion.thresholds);
    g_hash_table_unref(cache->promotion.unpredictable);
    obstack_free(&cache->fragments, NULL);
    areas_clear(&cache->areas);
    g_free(cache);
}

void cache_shed(struct cache *cache)
{
    write_guard_close(cache);
    g_hash_table_remove_all(cache->pages);
    g_free(g_array_steal(cache->exits, NULL));
    for (guint i = 0; i < cache->arenas->len; i++) {
        const struct area *area = &((const struct arena *)cache->arenas->pdata[i])->area;
        madvise(area->view, area->size, MADV_REMOVE);
    }
}
