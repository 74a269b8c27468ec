#include "contexts.h"
#include "banks.h"
#include "collection.h"
#include "dbt/cache/links.h"

#include <string.h>

static struct area area_behind(const struct area *area, size_t skipped)
{
    return (struct area){area->address + skipped, area->size - skipped, area->view + skipped,
                         .offset = area->offset + (off_t)skipped};
}

static void add(struct cache *cache, struct area area)
{
    struct thread_context *context = g_new(struct thread_context, 1);
    *context = (struct thread_context){area, .shared = (struct shared_context *)(void *)area.view};
    context->shared->waiting_address = area.address + CONTEXT(waiting);
    context->banks = g_ptr_array_new_with_free_func(g_free);
    context->region_banks = g_hash_table_new(NULL, NULL);
    banks_add(context, area_behind(&area, offsetof(struct shared_context, counters)));
    context->shared->asker = cache->contexts->len % ASKER_FLAGS;
    g_ptr_array_add(cache->contexts, context);
    g_ptr_array_add(cache->free_contexts, context);
}

void context_free(void *data)
{
    struct thread_context *context = data;
    g_clear_pointer(&context->granule_totals, g_array_unref);
    g_ptr_array_unref(context->banks);
    g_hash_table_unref(context->region_banks);
    g_free(context);
}

void contexts_add_first(struct cache *cache)
{
    add(cache, area_behind(&cache->common_area, sizeof(struct common)));
}

void contexts_forget_calls(struct thread_context *context)
{
    memset(context->has_returns, false, sizeof context->has_returns);
}

bool contexts_take(struct cache *cache, struct thread *thread)
{
    if (context_of(thread))
        return true;
    if (cache->free_contexts->len == 0) {
        struct area_request request = {.size = cache_context_bytes(cache),
                                       .prefix = &cache->common_area,
                                       .prefix_size = sizeof(struct common)};
        struct area area;
        if (!cache_add_remote_area(cache, thread, request, &area))
            return false;
        add(cache, area);
    }
    thread->strategy_state[FAST_DEPTH] =
        g_ptr_array_steal_index(cache->free_contexts, cache->free_contexts->len - 1);
    context_of(thread)->thread = thread;
    return true;
}

void contexts_prepare_returns(struct cache *cache, struct thread_context *context,
                              enum variant start)
{
    enum variant end =
        cache->space->engine->options.scope.excluded ? VARIANT_COUNT : VARIANT_EXCLUDED;
    for (enum variant variant = 0; variant < end; variant++) {
        bool behind_inline_hook =
            cache->mode.inline_regions && variant_outer(variant) != VARIANT_WHOLE;
        if (context->has_returns[variant] ||
            (variant_outer(variant) != variant_outer(start) && !behind_inline_hook))
            continue;
        context->has_returns[variant] = true;
        cache_address stray = links_stray_return(cache, cache->arenas->pdata[0], variant);
        for (size_t i = 0; i < RETURN_ENTRIES; i++)
            context->shared->returns[variant][i] = stray;
    }
}

void contexts_release(struct cache *cache, struct thread *thread)
{
    if (!context_of(thread))
        return;
    ring_end(thread, NULL, NULL);
    collect_counts(cache, thread);
    banks_release(cache, context_of(thread));
    context_of(thread)->thread = NULL;
    g_ptr_array_add(cache->free_contexts, g_steal_pointer(&thread->strategy_state[FAST_DEPTH]));
}
