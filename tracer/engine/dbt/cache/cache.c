#include "cache.h"
#include "core/core.h"
#include "rewrite/free_room.h"

static const enum region_kind regions_of_variants[VARIANT_EXCLUDED] = {
    [VARIANT_CALL] = REGION_CALL, [VARIANT_RANGE] = REGION_RANGE, [VARIANT_MARKS] = REGION_MARKS};

enum region_kind variant_region(enum variant variant)
{
    return regions_of_variants[variant_outer(variant)];
}

enum variant variant_of_region(enum region_kind open)
{
    enum variant variant = VARIANT_IDLE;
    while (regions_of_variants[variant] != open)
        variant++;
    return variant;
}

enum variant variant_of_thread(const struct thread *thread)
{
    enum variant outer = variant_of_region(thread->scope->region.kind);
    if (outer == VARIANT_IDLE && regions_outer_charge(thread).counted)
        outer = VARIANT_WHOLE;
    return regions_is_excluding(thread) ? outer + VARIANT_EXCLUDED : outer;
}

static struct injection_room room_for_calls(struct cache *cache)
{
    return (struct injection_room){
        cache->common_area.address + offsetof(struct common, moving_routine),
        cache->common->moving_routine, sizeof cache->common->moving_routine};
}

bool cache_map_missing_areas(struct cache *cache, struct thread *thread)
{
    size_t missing = areas_missing(&cache->areas, thread->space);
    return missing == 0 || (missing <= MOST_MOVED_AREAS &&
                            areas_map_missing(&cache->areas, thread, room_for_calls(cache)));
}

bool cache_set_heritable(struct cache *cache, struct thread *thread, bool is_heritable)
{
    return areas_set_heritable(&cache->areas, thread, is_heritable, room_for_calls(cache));
}

bool cache_add_remote_area(struct cache *cache, struct thread *thread, struct area_request request,
                           struct area *area)
{
    size_t size = request.prefix_size + request.size + HUGE_PAGE_BYTES;
    request.hint = room_anywhere(cache->avoided, cache->remote_bytes, size);
    cache->remote_bytes += size;
    return areas_add(&cache->areas, thread, &request, area);
}

uint16_t cache_origin(struct cache *cache, const struct code_range *range)
{
    struct origin origin = {range->known->profile_index, range->known->is_excluded, range->bias};
    for (guint i = cache->origins->len; i-- > 0;) {
        const struct origin *known = &g_array_index(cache->origins, struct origin, i);
        if (known->object == origin.object && known->bias == origin.bias)
            return (uint16_t)i;
    }
    g_array_append_val(cache->origins, origin);
    cache->full |= cache->origins->len >= UINT16_MAX;
    return (uint16_t)(cache->origins->len - 1);
}

uint32_t cache_bank_word(struct cache *cache, uint32_t region)
{
    void *counter = NULL;
    if (g_hash_table_lookup_extended(cache->bank_words, GUINT_TO_POINTER(region), NULL, &counter))
        return GPOINTER_TO_UINT(counter);
    g_hash_table_insert(cache->bank_words, GUINT_TO_POINTER(region),
                        GUINT_TO_POINTER(cache->counters));
    return cache->counters++;
}

size_t cache_context_bytes(const struct cache *cache)
{
    return sizeof(struct shared_context) + cache_counter_capacity(cache) * sizeof(uint64_t) +
           (cache->space->engine->options.observer ? RECORD_CHUNKS * RECORD_CHUNK_BYTES : 0);
}
