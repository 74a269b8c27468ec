#include "distribution.h"

#include "tracer/profile.h"

#include <math.h>

enum { KEPT_BITS = 12, FENCE_RANGES = 3 };

struct tally {
    uint64_t count, sum;
};

void distribution_add(struct distribution *distribution, uint64_t ticks)
{
    if (!distribution->buckets) {
        distribution->buckets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        distribution->least = ticks;
    }
    unsigned dropped = MAX(g_bit_storage(ticks), KEPT_BITS) - KEPT_BITS;
    void *key = GSIZE_TO_POINTER(ticks >> dropped | (uint64_t)dropped << KEPT_BITS);
    struct tally *tally = g_hash_table_lookup(distribution->buckets, key);
    if (!tally) {
        tally = g_new0(struct tally, 1);
        g_hash_table_insert(distribution->buckets, key, tally);
    }
    tally->count++;
    tally->sum += ticks;
    distribution->count++;
    distribution->least = MIN(distribution->least, ticks);
    distribution->most = MAX(distribution->most, ticks);
}

void distribution_clear(struct distribution *distribution)
{
    g_clear_pointer(&distribution->buckets, g_hash_table_unref);
    *distribution = (struct distribution){0};
}

static int compare_buckets(const void *a, const void *b)
{
    return COMPARE(((const struct bucket *)a)->ticks, ((const struct bucket *)b)->ticks);
}

GArray *distribution_buckets(const struct distribution *distribution)
{
    GArray *buckets = g_array_new(false, false, sizeof(struct bucket));
    if (!distribution->buckets)
        return buckets;
    GHashTableIter each;
    g_hash_table_iter_init(&each, distribution->buckets);
    for (struct tally *tally; g_hash_table_iter_next(&each, NULL, (void **)&tally);) {
        struct bucket bucket = {(double)tally->sum / (double)tally->count, tally->count};
        g_array_append_val(buckets, bucket);
    }
    g_array_sort(buckets, compare_buckets);
    return buckets;
}

/* Each reading stands for any duration within half a step of it. */
static double calls_up_to(const GArray *buckets, double step, double ticks)
{
    double calls = 0;
    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
        calls += (double)bucket->count * CLAMP((ticks - bucket->ticks) / step + 0.5, 0, 1);
    }
    return calls;
}

static double quantile(const struct distribution *distribution, const GArray *buckets, double step,
                       double fraction)
{
    const double precision = 0.001;
    double low = (double)distribution->least, high = (double)distribution->most;
    while (high - low > MAX(precision, high * FLT_EPSILON)) {
        double middle = (low + high) / 2;
        if (calls_up_to(buckets, step, middle) < fraction * (double)distribution->count)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct summary distribution_summarise(const struct distribution *distribution, double step)
{
    struct summary summary = {0};
    if (!distribution->count)
        return summary;
    g_autoptr(GArray) buckets = distribution_buckets(distribution);
    summary.median = quantile(distribution, buckets, step, 0.5);
    summary.p99 = quantile(distribution, buckets, step, 0.99);

    /* Tukey's far fence, widened so that steady calls that differ a little all stay inside. */
    double upper = quantile(distribution, buckets, step, 0.75);
    double range = upper - quantile(distribution, buckets, step, 0.25);
    summary.fence = upper + MAX(FENCE_RANGES * MAX(range, step), upper / 2);

    double sum = 0, squares = 0;
    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
        double count = (double)bucket->count, excess = bucket->ticks - summary.median;
        summary.mean_of_all += bucket->ticks * count / (double)distribution->count;
        if (bucket->ticks > summary.fence) {
            summary.outliers += bucket->count;
        } else {
            sum += excess * count;
            squares += excess * excess * count;
        }
    }
    double kept = (double)(distribution->count - summary.outliers);
    summary.mean = summary.median + sum / kept;
    summary.deviation = sqrt(MAX(squares - sum * sum / kept, 0) / MAX(kept - 1, 1));
    /* Few readings that happen to agree are still no better than the clock. */
    summary.standard_error = MAX(summary.deviation, step / 2) / sqrt(kept);
    return summary;
}
