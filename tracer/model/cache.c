#include "cache.h"

#include <string.h>

void first_cache_init(struct first_cache *cache, const struct cache_geometry *geometry,
                      const struct first_cache *like)
{
    uint32_t count = geometry->size / geometry->line;
    *cache = (struct first_cache){
        .slots = g_new0(struct cache_way, count),
        .clock = like ? like->clock : 0,
        .sets = count / geometry->ways,
        .ways = geometry->ways,
        .line_bits = (unsigned)__builtin_ctz(geometry->line),
    };
    for (uint32_t line = 0; line < CACHE_HINTS; line++)
        cache->hints[line] = (uint16_t)((line & (cache->sets - 1)) * cache->ways);
    if (like)
        memcpy(cache->slots, like->slots, count * sizeof *like->slots);
}

void last_cache_init(struct last_cache *cache, const struct cache_geometry *geometry,
                     const struct last_cache *like)
{
    uint32_t count = geometry->size / geometry->line;
    *cache = (struct last_cache){
        .lines = like ? g_memdup2(like->lines, count * sizeof(uint64_t)) : g_new0(uint64_t, count),
        .sets = count / geometry->ways,
        .ways = geometry->ways,
        .line_bits = (unsigned)__builtin_ctz(geometry->line),
    };
}

void first_cache_clear(struct first_cache *cache)
{
    g_clear_pointer(&cache->slots, g_free);
}

void last_cache_clear(struct last_cache *cache)
{
    g_clear_pointer(&cache->lines, g_free);
}
