/* One set-associative cache that replaces the least recently used line. */
#ifndef MODEL_CACHE_H
#define MODEL_CACHE_H

#include "tracer/extras.h"

struct cache {
    /* Each set's line numbers, the latest first. 0 is empty: programs cannot map that line. */
    uint64_t *lines;
    uint64_t sets, ways;
    unsigned line_bits;
};

/* Empty, or a copy of `like` if that is not NULL. */
struct cache cache_new(const struct cache_geometry *geometry, const struct cache *like);
void cache_clear(struct cache *cache);

/* Where the line's set starts in `lines`. */
static inline size_t cache_set_of(const struct cache *cache, uint64_t line)
{
    uint64_t mask = cache->sets - 1;
    return (cache->sets & mask ? line % cache->sets : line & mask) * cache->ways;
}

/* Makes the line the set's latest. Returns whether it was missing. */
static inline bool set_misses(uint64_t *set, size_t ways, uint64_t line)
{
    uint64_t moved = line;
    for (size_t way = 0; way < ways; way++) {
        uint64_t found = set[way];
        set[way] = moved;
        if (found == line)
            return false;
        moved = found;
    }
    return true;
}

/* Brings in the bytes from `first` to `last`. Returns whether any was missing. */
static inline bool cache_misses(const struct cache *cache, program_address first,
                                program_address last)
{
    bool missed = false;
    for (uint64_t line = first >> cache->line_bits; line <= last >> cache->line_bits; line++)
        missed |= set_misses(cache->lines + cache_set_of(cache, line), cache->ways, line);
    return missed;
}

#endif
