#include "arenas.h"
#include "core/core.h"

#include "tracer/linux.h"

enum { MIB = 1 << 20, ARENA_SIZE = 128 * MIB, DISTANCE_FROM_CODE = 1024 * MIB, GRANULE_BITS = 26 };
enum { RUN_BYTES = 1 << 16 };
G_STATIC_ASSERT((int)MOST_CODE < MIB); /* any fragment fits in a zone's reserve */
static const struct {
    uint32_t size, reserve;
} zone_sizes[ZONE_COUNT] = {
    [ZONE_HOT] = {32 * MIB, MIB},
    [ZONE_CODE] = {56 * MIB, MIB},
    [ZONE_EXIT_STUBS] = {32 * MIB, 8 * MIB},
    [ZONE_WORDS] = {8 * MIB, MIB},
};

/* Copies that write records are more than twice as large. */
static uint32_t growth(const struct cache *cache)
{
    return MIN((cache->space->engine->options.observer ? 3 : 1) * cache->scale, MOST_SCALE);
}

static struct arena *arena_new(struct cache *cache, const struct area *area)
{
    struct arena *arena = g_new0(struct arena, 1);
    arena->area = *area;
    struct code first_page = code_in(area->view, PAGE_BYTES, area->address);
    arena->waiting = waiting_emit(&first_page);
    uint32_t start = 0;
    for (enum zone_kind kind = 0; kind < ZONE_COUNT; start = arena->zones[kind++].end) {
        uint32_t first = MAX(start, PAGE_BYTES);
        arena->zones[kind] =
            (struct zone){first, first, start + zone_sizes[kind].size * growth(cache),
                          .owners = g_ptr_array_new()};
    }
    g_ptr_array_add(cache->arenas, arena);
    return arena;
}

void arena_free(void *data)
{
    struct arena *arena = data;
    for (enum zone_kind kind = 0; kind < ZONE_COUNT; kind++)
        g_ptr_array_unref(arena->zones[kind].owners);
    g_free(arena);
}

struct arena *arenas_for(struct cache *cache, program_address code, struct thread *thread)
{
    for (guint i = 0; i < cache->arenas->len; i++) {
        struct arena *arena = cache->arenas->pdata[i];
        if (area_is_within_reach(&arena->area, code))
            return arena;
    }
    size_t size = (size_t)ARENA_SIZE * growth(cache);
    struct area area;
    /* Low addresses fit a displacement by themselves. */
    void *granule = GSIZE_TO_POINTER(code >> GRANULE_BITS);
    /* The other spaces of a shared cache would not have a new arena. */
    if (!fits_32_bits(code) && !cache_is_shared(cache) &&
        !g_hash_table_contains(cache->unreachable, granule)) {
        if (!thread)
            return NULL;
        struct near_request request = {code, DISTANCE_FROM_CODE, size, HUGE_PAGE_BYTES};
        if (areas_add_near(&cache->areas, thread, cache->avoided, request, &area)) {
            struct arena *arena = arena_new(cache, &area);
            if (area_is_within_reach(&area, code))
                return arena;
        }
        g_hash_table_add(cache->unreachable, granule);
    }
    if (cache->arenas->len > 0)
        return cache->arenas->pdata[0];
    return thread &&
                   cache_add_remote_area(cache, thread, (struct area_request){.size = size}, &area)
               ? arena_new(cache, &area)
               : NULL;
}

struct arena *arenas_find(const struct cache *cache, cache_address address)
{
    for (guint i = 0; i < cache->arenas->len; i++) {
        struct arena *arena = cache->arenas->pdata[i];
        if (address - arena->area.address < arena->area.size)
            return arena;
    }
    return NULL;
}

bool arena_has_room(const struct arena *arena)
{
    for (enum zone_kind kind = 0; kind < ZONE_COUNT; kind++)
        if (arena->zones[kind].end - arena->zones[kind].next < zone_sizes[kind].reserve)
            return false;
    /* An exit needs an exit stub when its target is retired, however full the arena is by then. */
    const struct zone *exit_stubs = &arena->zones[ZONE_EXIT_STUBS];
    return exit_stubs->end - exit_stubs->next >=
           zone_sizes[ZONE_EXIT_STUBS].reserve + arena->exits_without_exit_stub * EXIT_STUB_SIZE;
}

/* The kernel maps the pages around a fault if they exist, so making them in runs spares both sides
 * most faults. */
void arena_advance(struct arena *arena, struct zone *zone, uint32_t next)
{
    g_assert(next <= zone->end);
    if (next / RUN_BYTES != zone->next / RUN_BYTES)
        madvise(arena->area.view + (next - next % RUN_BYTES), RUN_BYTES, MADV_POPULATE_WRITE);
    zone->next = next;
}

uint32_t arena_add_word(struct arena *arena)
{
    struct zone *zone = &arena->zones[ZONE_WORDS];
    g_assert(zone->next + sizeof(uint64_t) <= zone->end);
    zone->next += sizeof(uint64_t);
    return zone->next - sizeof(uint64_t);
}
