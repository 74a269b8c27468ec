#include "tracer/model.h"

#include <glib/gstdio.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char *const properties[] = {"level", "type", "size", "ways_of_associativity",
                                         "coherency_line_size"};
enum { PROPERTIES = G_N_ELEMENTS(properties) };

static const char *const server[][PROPERTIES] = {
    {"1\n", "Data\n", "48K\n", "12\n", "64\n"},
    {"1\n", "Instruction\n", "32K\n", "8\n", "64\n"},
    {"2\n", "Unified\n", "2048K\n", "16\n", "64\n"},
    {"3\n", "Unified\n", "107520K\n", "15\n", "64\n"},
};

/* Reads a folder that lists the first `count` of the server's caches. */
static bool read_server(size_t count, struct cache_geometry *caches, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++) {
        char *index = g_strdup_printf("%s/index%zu", folder, i);
        assert_int_equal(g_mkdir(index, 0700), 0);
        g_ptr_array_add(made, index);
        for (size_t j = 0; j < PROPERTIES; j++) {
            char *path = g_build_filename(index, properties[j], NULL);
            assert_true(g_file_set_contents(path, server[i][j], -1, NULL));
            g_ptr_array_add(made, path);
        }
    }
    bool found = cache_geometry_of_host(folder, caches, error);
    for (uint32_t i = made->len; i-- > 0;)
        assert_int_equal(g_remove(made->pdata[i]), 0);
    assert_int_equal(g_remove(folder), 0);
    return found;
}

static void the_deepest_cache_is_the_last_level(G_GNUC_UNUSED void **state)
{
    static const struct cache_geometry expected[CACHE_LEVELS] = {[CACHE_I1] = {32768, 8, 64},
                                                                 [CACHE_D1] = {49152, 12, 64},
                                                                 [CACHE_LL] = {110100480, 15, 64}};
    struct cache_geometry caches[CACHE_LEVELS];
    assert_true(read_server(4, caches, NULL));
    assert_memory_equal(caches, expected, sizeof expected);
}

static void a_missing_level_is_named(G_GNUC_UNUSED void **state)
{
    struct cache_geometry caches[CACHE_LEVELS];
    g_autoptr(GError) error = NULL;
    assert_false(read_server(2, caches, &error));
    assert_non_null(strstr(error->message, "LL cache"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_cache_is_the_last_level),
        cmocka_unit_test(a_missing_level_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
