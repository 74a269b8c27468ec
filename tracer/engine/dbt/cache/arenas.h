/* Arenas: the areas that copies are written to. Each lies near the code that it serves, so that a
 * RIP-relative operand only needs a new displacement. */
#ifndef DBT_CACHE_ARENAS_H
#define DBT_CACHE_ARENAS_H

#include "cache.h"
#include "waiting.h"

enum zone_kind {
    ZONE_HOT,        /* fragments that were laid out from a profile */
    ZONE_CODE,       /* all the others */
    ZONE_EXIT_STUBS, /* the code behind unlinked exits */
    ZONE_WORDS,      /* of target stubs, kept out of the pages that are executed */
    ZONE_COUNT,
};

enum { EXIT_STUB_SIZE = 20 };

struct zone {
    uint32_t start, next, end, huge_end;
    GPtrArray *owners; /* its fragments, or the exit number of each exit stub, in ascending order */
};

struct arena {
    struct area area;
    struct waiting_routine waiting;
    struct zone zones[ZONE_COUNT];
    size_t exits_without_exit_stub;
    cache_address stray_returns[VARIANT_COUNT]; /* exit stubs, or 0 */
};

/* The arena for code at this address. If a new one is needed, `thread` maps it; without a thread,
 * or if that fails, the result is NULL. */
struct arena *arenas_for(struct cache *cache, program_address code, struct thread *thread);
/* The arena that contains this address, or NULL. */
struct arena *arenas_find(const struct cache *cache, cache_address address);
void arena_free(void *data);
/* Whether any fragment still fits. */
bool arena_has_room(const struct arena *arena);
/* Takes the zone up to `next` into use. */
void arena_advance(struct arena *arena, struct zone *zone, uint32_t next);
/* Returns the offset of a new word. */
uint32_t arena_add_word(struct arena *arena);

static inline cache_address arena_address(const struct arena *arena, uint32_t offset)
{
    return arena->area.address + offset;
}

static inline cache_address entry_point_address(const struct entry_point *entry_point,
                                                enum entry_kind kind)
{
    return arena_address(entry_point->fragment->arena, entry_point->starts[kind]);
}

#endif
