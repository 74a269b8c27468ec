/* What the fast engine knows of an address space, beyond the life of any one cache. */
#ifndef DBT_RUNTIME_FAST_SPACE_H
#define DBT_RUNTIME_FAST_SPACE_H

#include "dbt/cache/cache.h"

struct fast_space {
    struct cache *cache; /* or NULL */
    GArray *avoided;     /* address ranges that the program has claimed from us */
    GArray *fragile;     /* patched functions that branch into their own patch: address ranges */
    struct address_range lent; /* covers all that kernel_writes_lend was given */
    bool unwatched;            /* native code has run, and may have changed the mappings */
    bool unpatchable;          /* some hook cannot be caught natively */
    bool crowded;              /* --all-threads has had other threads to count */
    bool had_budget;
    unsigned scale;       /* of the next cache */
    bool is_past_pool;    /* it takes no cache from there, until it has to leave a shared one */
    bool passes_cache_on; /* to the pool, when the space is freed */
    int failure;          /* why a strategy that spills the cache cannot have one: an errno, or 0 */

    /* Of sharing.h. */
    bool wants_to_share;
    bool must_leave;         /* or have the others leave; until then nothing is translated for it */
    GArray *unheard_changes; /* address ranges */
    unsigned partings;
    size_t bytes_at_look; /* of its cache's metadata */

    /* Regions open so often that a stop for each does not pay. */
    bool busy;
    int64_t debt, debt_time, stop_latency; /* microseconds */
    uint64_t stepped;                      /* instructions that were handed to the stepper */
};

/* The space's cache, which then works for this space; or NULL. */
struct cache *fast_select_cache(struct space *space);
/* The space's cache, built or rebuilt for what the thread needs. NULL if the thread has died, or
 * if the space has had to fall back to the step engine. */
struct cache *fast_require_cache(struct thread *thread);
/* Halts the other threads, collects the counts and unmaps the cache. False if the thread has died.
 */
bool fast_take_cache_out(struct thread *thread);
/* After that, or once no thread is left: leaves the cache to others, or discards it. */
void fast_give_up_cache(struct space *space);
/* Takes the cache out and gives it up. */
void fast_dismantle(struct thread *thread);
/* Hands the space over to the step engine, and tells the user why. */
void fast_give_way(struct thread *thread, const char *reason);
void fast_fall_back(struct thread *thread, int failure);
struct fast_space *fast_space_of(struct space *space);
void fast_space_free(struct space *space);
/* Notes what a stop at the opening of a region has cost. */
void fast_note_opening(struct fast_space *fast, int64_t microseconds);

#endif
