/* Both kinds of cache against a list that is searched from end to end. */
#include "../../tracer/model/cache.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* `recent` holds every line so far, the latest first. A line hits if fewer than `ways` others of
 * its set come before it. */
static bool reference_misses(GQueue *recent, const struct cache_geometry *geometry, uint64_t line)
{
    uint64_t sets = geometry->size / geometry->line / geometry->ways;
    uint32_t before = 0;
    GList *link = recent->head;
    for (; link && GPOINTER_TO_SIZE(link->data) != line; link = link->next)
        before += GPOINTER_TO_SIZE(link->data) % sets == line % sets;
    bool missed = !link || before >= geometry->ways;
    if (link)
        g_queue_delete_link(recent, link);
    g_queue_push_head(recent, GSIZE_TO_POINTER(line));
    return missed;
}

static void compare(const struct cache_geometry *geometry, bool first_level_too)
{
    static struct first_cache first;
    struct last_cache last;
    first_cache_init(&first, geometry, NULL);
    last_cache_init(&last, geometry, NULL);
    g_autoptr(GQueue) recent = g_queue_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(geometry->size);
    for (int round = 0; round < 20000; round++) {
        /* Lines that are CACHE_HINTS apart share a hint. */
        uint64_t from = (uint64_t)g_rand_int_range(random, 1, 4) * CACHE_HINTS * geometry->line +
                        (uint64_t)g_rand_int_range(random, 0, (int)geometry->size / 2);
        uint64_t to = from + (uint64_t)g_rand_int_range(random, 0, 40);
        bool missed = false;
        for (uint64_t line = from / geometry->line; line <= to / geometry->line; line++)
            missed |= reference_misses(recent, geometry, line);
        assert_int_equal(last_cache_misses(&last, from, to), missed);
        if (first_level_too)
            assert_int_equal(first_cache_misses(&first, from, to), missed);
    }
    first_cache_clear(&first);
    last_cache_clear(&last);
}

static void the_least_recently_used_line_goes(G_GNUC_UNUSED void **state)
{
    static const struct cache_geometry geometries[] = {
        {4096, 8, 64}, {3072, 12, 64}, {1024, 1, 16}, {1024, 32, 32}};
    for (size_t i = 0; i < G_N_ELEMENTS(geometries); i++)
        compare(&geometries[i], true);
    compare(&(struct cache_geometry){7 * 5 * 64, 5, 64}, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_least_recently_used_line_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
