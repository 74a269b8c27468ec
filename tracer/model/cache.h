/* Set-associative caches that replace the least recently used line. A line number of 0 marks an
 * empty way: programs cannot map that line. */
#ifndef MODEL_CACHE_H
#define MODEL_CACHE_H

#include "tracer/extras.h"

enum { CACHE_HINTS = 1 << 13, USUAL_WAYS = 8, USUAL_LINE_BITS = 6 };

struct cache_way {
    uint64_t line, used_at;
};

/* A first-level cache is made for hits. A hint says where a line was last seen, and a clock keeps
 * the order, so a hit costs the same in every way and has no branch to mispredict. */
struct first_cache {
    struct cache_way *slots; /* set after set */
    uint64_t clock;
    uint32_t sets, ways; /* the sets are a power of two */
    unsigned line_bits;
    uint16_t hints[CACHE_HINTS]; /* slots, by a line's low bits; any may be wrong */
};

/* The last level is made for size: half the memory, and a set in the order of use. */
struct last_cache {
    uint64_t *lines;
    uint32_t sets, ways;
    unsigned line_bits;
};

/* Each starts empty, or as a copy of `like` if that is not NULL. */
void first_cache_init(struct first_cache *cache, const struct cache_geometry *geometry,
                      const struct first_cache *like);
void last_cache_init(struct last_cache *cache, const struct cache_geometry *geometry,
                     const struct last_cache *like);
void first_cache_clear(struct first_cache *cache);
void last_cache_clear(struct last_cache *cache);

/* Whether its lines have the usual size, and a hint never leads to the set of the next line. */
static inline bool first_cache_is_usual(const struct first_cache *cache)
{
    return cache->line_bits == USUAL_LINE_BITS && cache->sets > 1 && cache->sets <= CACHE_HINTS &&
           cache->sets * cache->ways <= UINT16_MAX;
}

static inline struct cache_way *first_cache_guess(const struct first_cache *cache, uint64_t line)
{
    return &cache->slots[cache->hints[line % CACHE_HINTS]];
}

/* `ways` is the cache's. Where it is a constant, the loops unroll. */
static inline struct cache_way *first_cache_use_in(struct first_cache *cache, size_t ways,
                                                   uint64_t line, bool *any_missed)
{
    if (ways == 0)
        __builtin_unreachable();
    struct cache_way *set = &cache->slots[(line & (cache->sets - 1)) * ways];
    size_t chosen = 0;
#pragma GCC unroll 8
    for (; chosen < ways; chosen++)
        if (G_UNLIKELY(set[chosen].line == line))
            break;
    bool missed = chosen == ways;
    if (G_LIKELY(missed)) {
        /* With the way in the low digits, a plain minimum finds it, and nothing branches. */
        uint64_t earliest = UINT64_MAX;
#pragma GCC unroll 8
        for (size_t way = 0; way < ways; way++)
            earliest = MIN(earliest, set[way].used_at * ways + way);
        chosen = earliest % ways;
    }
    set[chosen] = (struct cache_way){line, ++cache->clock};
    *any_missed |= missed;
    return &set[chosen];
}

/* Brings in a line, and returns its way. Sets `any_missed` if it was missing. */
static inline struct cache_way *first_cache_use(struct first_cache *cache, uint64_t line,
                                                bool *any_missed)
{
    return G_LIKELY(cache->ways == USUAL_WAYS)
               ? first_cache_use_in(cache, USUAL_WAYS, line, any_missed)
               : first_cache_use_in(cache, cache->ways, line, any_missed);
}

static inline uint64_t *last_cache_set(const struct last_cache *cache, uint64_t line)
{
    uint64_t mask = cache->sets - 1;
    return cache->lines + (cache->sets & mask ? line % cache->sets : line & mask) * cache->ways;
}

/* These two bring in a line, and return whether it was missing. */

static inline bool last_cache_misses_in(uint64_t *set, size_t ways, uint64_t line)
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

static inline bool last_cache_misses_line(const struct last_cache *cache, uint64_t line)
{
    return last_cache_misses_in(last_cache_set(cache, line), cache->ways, line);
}

/* These bring in the bytes from `first` to `last`, and return whether any was missing. */

static inline bool first_cache_misses(struct first_cache *cache, program_address first,
                                      program_address last)
{
    bool missed = false;
    for (uint64_t line = first >> cache->line_bits; line <= last >> cache->line_bits; line++) {
        struct cache_way *way = first_cache_guess(cache, line);
        if (way->line == line)
            way->used_at = ++cache->clock;
        else
            cache->hints[line % CACHE_HINTS] =
                (uint16_t)(first_cache_use(cache, line, &missed) - cache->slots);
    }
    return missed;
}

static inline bool last_cache_misses(const struct last_cache *cache, program_address first,
                                     program_address last)
{
    bool missed = false;
    for (uint64_t line = first >> cache->line_bits; line <= last >> cache->line_bits; line++)
        missed |= last_cache_misses_line(cache, line);
    return missed;
}

#endif
