#include "tracer/profile.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BARS = 10 };

static int ascending(const void *one, const void *other)
{
    return COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

static void assert_histogram_holds(const struct spread *spread, const uint64_t *sorted,
                                   size_t count)
{
    struct spread_bar bars[BARS];
    size_t bar_count = spread_histogram(spread, bars, BARS);
    size_t next = 0;
    for (size_t i = 0; i < bar_count; i++) {
        assert_true(i == 0 || bars[i].from > bars[i - 1].to);
        assert_in_range(sorted[next], bars[i].from, bars[i].to);
        next += bars[i].calls;
        assert_in_range(sorted[next - 1], bars[i].from, bars[i].to);
    }
    assert_int_equal(next, count);
}

/* Returns whether the median was exact. */
static bool check_random_values(GRand *random, size_t count, int32_t range)
{
    g_autofree uint64_t *values = g_new(uint64_t, count);
    struct spread *spread = spread_new();
    for (size_t i = 0; i < count; i++) {
        values[i] = (uint64_t)g_rand_int_range(random, 0, range);
        spread_add(spread, values[i], 1);
    }
    qsort(values, count, sizeof *values, ascending);
    assert_int_equal(spread->min, values[0]);
    assert_int_equal(spread->max, values[count - 1]);
    assert_true(spread->bins->len <= SPREAD_MOST_BINS);

    bool is_exact;
    uint64_t median = spread_median(spread, &is_exact);
    uint64_t middle = values[(count - 1) / 2];
    uint64_t slack = is_exact ? 0 : middle / 500;
    assert_in_range(median, middle - slack, middle + slack);
    assert_histogram_holds(spread, values, count);
    spread_free(spread);
    return is_exact;
}

static void few_different_values_are_exact(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t count = 1; count < 200; count++)
        assert_true(check_random_values(random, count, 1 << count % 31));
    assert_true(check_random_values(random, 50000, SPREAD_MOST_BINS));
}

static void many_different_values_are_close(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    assert_false(check_random_values(random, 100000, INT32_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_different_values_are_exact),
        cmocka_unit_test(many_different_values_are_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
