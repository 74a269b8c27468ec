#include "cache.h"

struct cache cache_new(const struct cache_geometry *geometry, const struct cache *like)
{
    size_t count = geometry->size / geometry->line;
    return (struct cache){
        .lines = like ? g_memdup2(like->lines, count * sizeof(uint64_t)) : g_new0(uint64_t, count),
        .sets = count / geometry->ways,
        .ways = geometry->ways,
        .line_bits = (unsigned)__builtin_ctz(geometry->line),
    };
}

void cache_clear(struct cache *cache)
{
    g_clear_pointer(&cache->lines, g_free);
}
