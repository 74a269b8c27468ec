/* How soon hot code is laid out again, and how much of it may be cloned. A clone that makes a
 * superblock longer saves a record, so an observer is worth more of them. */
#ifndef DBT_OPT_TUNING_H
#define DBT_OPT_TUNING_H

#include "tracer/stream.h"

struct tuning {
    /* A graph that has run so often is expected to run as often again, which pays for its layout.
     */
    uint64_t hot_runs;
    /* Clones take room in the CPU's caches, which a program with a flat profile cannot spare. */
    uint64_t very_hot_runs;
    size_t most_cloned, most_inlined, most_in_tail, most_unrolled; /* instructions */
    size_t turns_worth_unrolling;
};

/* `observer` may be NULL. */
const struct tuning *tuning_for(const struct observer *observer);

#endif
