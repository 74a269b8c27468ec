/* The copied code of one or more address spaces, and all that belongs to it. */
#ifndef DBT_CACHE_CACHE_H
#define DBT_CACHE_CACHE_H

#include "core/diagnostics.h"
#include "fragment.h"
#include "rewrite/areas.h"
#include "scope/regions.h"
#include "scope/scope.h"

#include <obstack.h>
#include <pthread.h>

/* What copies do besides counting. When the mode changes, all code is translated again. */
struct cache_mode {
    bool inline_regions; /* threads open and close regions by themselves */
    bool banks;          /* and count each region in its own counters */
    bool budget;         /* threads stop before an instruction budget is spent */
};

static inline bool cache_mode_equal(struct cache_mode a, struct cache_mode b)
{
    return a.inline_regions == b.inline_regions && a.banks == b.banks && a.budget == b.budget;
}

/* Which object a block belongs to. */
struct origin {
    uint32_t object;
    bool is_excluded;
    uint64_t bias;
};

struct promotion {
    GArray *thresholds;        /* uint32_t by counter: the value at which its fragment is hot */
    GHashTable *unpredictable; /* the addresses behind indirect branches that were guessed badly */
    int64_t due, interval;     /* microseconds */
    guint context, bank;       /* where the present look has got to */
    size_t next, touched_end;  /* among the counters */
    bool found;
};

struct relay {
    pthread_t thread, tracer;
    bool running;
    _Atomic bool ending;
};

struct cache {
    GPtrArray *spaces;               /* that have it; they have the same code (runtime/sharing.h) */
    struct space *space;             /* the one that it is working for */
    struct diagnostics *diagnostics; /* the engine's */
    const GArray *avoided;           /* address ranges that the program has claimed */
    const struct tuning *tuning;
    struct cache_mode mode;
    bool keeps_totals; /* of runtime/running_total.h, in VARIANT_IDLE too */
    bool full;
    bool watches_opens; /* as the space did, when its system calls were last listed */
    unsigned scale;     /* of its arenas and counters, up to MOST_SCALE */
    size_t metadata_bytes, retired_bytes; /* of all fragments, and of those that are retired */
    size_t inherited_bytes;               /* of those that earlier processes have left */
    int64_t built_at;
    int64_t interrupted_at; /* when a thread was last asked to stop, until one does */

    struct areas areas;
    size_t remote_bytes; /* of the areas that lie near nothing */
    struct area common_area;
    uint32_t common_huge_end;
    struct common *common;
    GPtrArray *arenas, *contexts, *free_contexts, *hook_stubs;
    GHashTable *unreachable; /* parts of the address space that no arena fits near */

    GHashTable *entries[VARIANT_COUNT]; /* struct entry_point by address */
    GHashTable
        *chains[VARIANT_COUNT]; /* the first entry point with a target stub, by lookup index */
    cache_address overflow_lookups[VARIANT_COUNT]; /* exit stubs, or 0 */
    struct obstack fragments;
    GPtrArray *owners; /* the fragment of each counter, or NULL */
    GArray *exits;     /* struct exit */
    GArray *origins;   /* struct origin */
    GArray *dormant;   /* dormant.h's */
    GPtrArray
        *spanning;     /* fragments that lead from one range of code to another without a lookup */
    GHashTable *pages; /* struct page by address */
    GQueue snapshots;  /* addresses in the pages that were read last */
    GHashTable *bank_words; /* counter numbers by region */
    unsigned bank_count;
    bool lacks_room_for_banks;
    uint32_t counters;
    GArray *weights; /* int16_t by counter: running_total.h's */

    struct promotion promotion;
    struct relay relay;
    GTree *guarded_pages;            /* by address: runtime/write_guard.h's */
    struct write_guard *write_guard; /* or NULL */
};

static inline bool cache_is_shared(const struct cache *cache)
{
    return cache->spaces->len > 1;
}

/* The calls that map them must fit in the moving_routine. */
enum { MOST_MOVED_AREAS = 64 };
/* Maps the areas that the thread's space lacks. */
bool cache_map_missing_areas(struct cache *cache, struct thread *thread);
/* As areas_set_heritable. */
bool cache_set_heritable(struct cache *cache, struct thread *thread, bool is_heritable);
/* Maps an area that need be near nothing. */
bool cache_add_remote_area(struct cache *cache, struct thread *thread, struct area_request request,
                           struct area *area);
static inline size_t cache_counter_capacity(const struct cache *cache)
{
    return (size_t)cache->scale * COUNTERS_PER_SCALE;
}

size_t cache_context_bytes(const struct cache *cache);

/* The cache is full once there are too many. */
uint16_t cache_origin(struct cache *cache, const struct code_range *range);

static inline bool cache_has_banks(const struct cache *cache, enum variant variant)
{
    return variant_outer(variant) >= VARIANT_CALL && cache->mode.banks;
}

/* The counter in whose place each thread has the region's shared_context.bank, or 0. */
uint32_t cache_bank_word(struct cache *cache, uint32_t region);

static inline struct exit *cache_exit(const struct cache *cache, uint32_t number)
{
    return &g_array_index(cache->exits, struct exit, number);
}

static inline struct entry_point *cache_find(const struct cache *cache, struct entry entry)
{
    return g_hash_table_lookup(cache->entries[entry.variant], GSIZE_TO_POINTER(entry.address));
}

enum region_kind variant_region(enum variant variant);
enum variant variant_of_region(enum region_kind open);
/* The one that the thread goes on in. */
enum variant variant_of_thread(const struct thread *thread);

/* The fast engine is built on no other strategy. */
enum { FAST_DEPTH = 0 };

/* NULL until the fast engine has met the space. */
static inline struct fast_space *fast_state(const struct space *space)
{
    return space->strategy_state[FAST_DEPTH];
}

/* NULL unless the thread has run in the present cache. */
static inline struct thread_context *context_of(const struct thread *thread)
{
    return thread->strategy_state[FAST_DEPTH];
}

#endif
