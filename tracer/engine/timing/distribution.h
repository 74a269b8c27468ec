/* Many durations in bounded memory: short ones exactly, and long ones to one part in 2,000. */
#ifndef TIMING_DISTRIBUTION_H
#define TIMING_DISTRIBUTION_H

#include "tracer/base.h"

/* Starts as all zero. */
struct distribution {
    GHashTable *buckets;
    uint64_t count, least, most;
};

void distribution_add(struct distribution *distribution, uint64_t ticks);
void distribution_clear(struct distribution *distribution);

struct bucket {
    double ticks;
    uint64_t count;
};

/* A GArray of struct bucket in ascending order, for the caller to free. */
GArray *distribution_buckets(const struct distribution *distribution);

struct summary {
    double median, p99, mean_of_all;
    double fence; /* whatever is longer is an outlier */
    uint64_t outliers;
    double mean, deviation, standard_error; /* without the outliers */
};

/* `step` is how far the clock moves at a time. All zero for an empty distribution. */
struct summary distribution_summarise(const struct distribution *distribution, double step);

#endif
