/* Works out from a thread's counters how often each block ran, and puts that in the profile. */
#ifndef FAST_HARVEST_H
#define FAST_HARVEST_H

#include "cache.h"
#include "slots.h"

/* What one block's counters mean. */
struct flow_counts {
    uint64_t runs;
    uint64_t onward; /* how often the path was followed beyond it */
};

/* Fills in an entry for each block, from a path's own counters. */
void harvest_derive(const struct fragment *fragment, const uint64_t *counters,
                    struct flow_counts *flows);
/* Empties a stopped thread's counters. */
void harvest_collect(struct cache *cache, struct thread *thread);
/* For a pass that was cut short before the byte `at` of `block`, and whose marks' counters have
 * been taken back: counts what has run of a path, or all that has run of a graph. */
void harvest_prefix(struct cache *cache, struct thread *thread, const struct fragment *fragment,
                    const struct block *block, size_t at);
/* Roughly what a running thread's counters hold. */
uint64_t harvest_estimate(const struct cache *cache, const struct slot *slot);
/* The next counters, from this one on, whose pages the thread has touched: reading any others would
 * allocate them. Empty if there are none. */
struct address_range harvest_next_touched(const struct cache *cache, const struct slot *slot,
                                          size_t from);

#endif
