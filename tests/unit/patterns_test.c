/* What a -f NAME and a LOC mean. */
#include "symbols_fixture.h"

#include <inttypes.h>

#define STEP_AND_CLONES                                                                            \
    "step; step.constprop.0.isra.0; step.llvm.123456; step.lto_priv.0; step.part.1"
#define BOTH_TWICE "double geo::twice<double>(double); int geo::twice<int>(int)"

struct expected_match {
    const char *pattern, *names;
};

static const struct expected_match decorated_names[] = {
    {"step", STEP_AND_CLONES},
    {"st?p", STEP_AND_CLONES},
    {"step.part.1", "step.part.1"},
    {"step.cold", ""},
    {"*cold*", ""},
    {"*omp*", "step._omp_fn.0"},
    {"step[o-q]er", "stepper"},
    {"STEP", ""},
    {"untyped", "untyped"},
    {"helper", "helper"},
    {"inside", ""},
    {"aga*", ""},
    {"datum", ""},
    {"solve", "solve_"},
    {"SOLVE", "solve_"},
    {"Relax", "__grid_MOD_relax"},
    {"grid::rel*", "__grid_MOD_relax"},
    {"__grid_MOD_relax", "__grid_MOD_relax"},
    {"main", ""},
    {"demo::parse", "demo::parse"},
    {"demo::scan", "demo::scan"},
    {"demo::walk", "demo::walk"},
    {"demo::fold", "demo::fold::<i32>"},
    {"demo::Tree::grow", "<demo::Tree>::grow"},
    {"tune", "tune(int) [clone .isra.0]"},
    {"tune(int) [clone .isra.0]", "tune(int) [clone .isra.0]"},
    {"labels:stepper", "stepper"},
    {"lab*:stepper", "stepper"},
    {"./labels:stepper", "stepper"},
    {"labels:demo::walk", "demo::walk"},
    {"label:stepper", ""},
    {"libm:stepper", ""},
    {"", ""},
};

static const struct expected_match cpp_names[] = {
    {"put", "put(char*); put(char**); put(int, long)"},
    {"put(*)", "put(char*); put(char**); put(int, long)"},
    {"put(char*)", "put(char*)"},
    {"put(char *)", "put(char*)"},
    {"put(int,long)", "put(int, long)"},
    {"_Z3putPc", "put(char*)"},
    {"geo::Vec::operator*", "geo::Vec::operator*(int) const"},
    {"geo::Vec::operator*(int)", "geo::Vec::operator*(int) const"},
    {"*::operator*=", "geo::Vec::operator*=(int)"},
    {"geo::Vec::operator[]", "geo::Vec::operator[](int) const"},
    {"geo::Vec::operator<", "geo::Vec::operator<(int) const"},
    {"geo::Vec::label", "geo::Vec::label[abi:cxx11]() const"},
    {"geo::Vec::label()", "geo::Vec::label[abi:cxx11]() const"},
    {"geo::Vec::label[abi:cxx11]() const", "geo::Vec::label[abi:cxx11]() const"},
    {"geo::twice", BOTH_TWICE},
    {"geo::tw*", BOTH_TWICE},
    {"geo::twice<int>", "int geo::twice<int>(int)"},
    {"geo::twice(int)", "int geo::twice<int>(int)"},
    {"int geo::twice<int>(int)", "int geo::twice<int>(int)"},
    {"double*", ""},
    {"twice", ""},
    {"hidden", "(anonymous namespace)::hidden()"},
    {"(anonymous namespace)::hidden()", "(anonymous namespace)::hidden()"},
};

static struct object *build_labels(void)
{
    shell("gcc -nostdlib -static labels.S -o labels");
    return open_object("labels");
}

static void decorations_are_optional(void **state)
{
    (void)state;
    struct object *object = build_labels();
    for (size_t i = 0; i < G_N_ELEMENTS(decorated_names); i++)
        assert_matches(object, decorated_names[i].pattern, decorated_names[i].names);
}

static void cpp_names_match_in_every_form(void **state)
{
    (void)state;
    shell("g++ names.cpp -o names");
    struct object *object = open_object("names");
    for (size_t i = 0; i < G_N_ELEMENTS(cpp_names); i++)
        assert_matches(object, cpp_names[i].pattern, cpp_names[i].names);
    g_autoptr(GArray) places = object_locate(object, "geo::Vec::operator+", true, NULL);
    assert_int_equal(g_array_index(places, object_address, 0),
                     address_by_nm("names", "_ZNK3geo3VecplEi"));
}

static void every_shown_name_matches_its_function(void **state)
{
    (void)state;
    g_autofree char *path = shell_output("realpath $(g++ -print-file-name=libstdc++.so)");
    struct object *object = open_object(path);
    g_autofree char *listing = shell_output("nm -D %s | awk '/ [TW] _Z/ && NR %% 40 == 0'", path);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    assert_true(g_strv_length(lines) > 50);
    for (char **line = lines; *line; line++) {
        object_address start = strtoull(*line, NULL, 16);
        g_autoptr(GArray) matches = object_match_functions(object, name_at(object, start));
        bool found = false;
        for (guint i = 0; i < matches->len; i++)
            found |= g_array_index(matches, struct function_match, i).function.start == start;
        if (!found)
            fail_msg("%s does not match itself", name_at(object, start));
    }
}

static void aliases_match_once(void **state)
{
    (void)state;
    shell("gcc -shared -fPIC -Wl,-soname,libcalls.so.1 calls.c -o libcalls-1.2.so");
    struct object *object = open_object("libcalls-1.2.so");
    assert_matches(object, "work", "work");
    assert_matches(object, "*work*", "work_alias");
    assert_matches(object, "libcalls:job", "job");
    assert_matches(object, "libcalls.so.1:job", "job");
    assert_matches(object, "libcall:job", "");
    g_autoptr(GArray) matches = object_match_functions(object, "chosen");
    assert_true(g_array_index(matches, struct function_match, 0).is_ifunc);
    assert_null(object_locate(object, "chosen", true, NULL));
}

static void go_names_survive_stripping(void **state)
{
    (void)state;
    skip_without("go");
    shell("GOCACHE=$PWD/cache go build -o heap heap.go; strip heap -o bare_heap");
    const char *const paths[] = {"heap", "bare_heap"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct object *object = open_object(paths[i]);
        assert_matches(object, "main.(*heap).grow", "main.(*heap).grow");
        assert_matches(object, "main.(*heap).*", "main.(*heap).grow; main.(*heap).growTwice");
        assert_string_equal(name_at(object, address_by_nm("heap", "main.main") + 1), "main.main");
    }
}

static void assert_located(struct object *object, const char *location, bool is_main,
                           object_address address)
{
    g_autoptr(GArray) places = object_locate(object, location, is_main, NULL);
    assert_non_null(places);
    assert_int_equal(places->len, address != 0);
    if (address)
        assert_int_equal(g_array_index(places, object_address, 0), address);
}

static void assert_refused(struct object *object, const char *location, const char *reason)
{
    g_autoptr(GError) error = NULL;
    assert_null(object_locate(object, location, true, &error));
    assert_non_null(strstr(error->message, reason));
}

static void locations_lie_on_instructions(void **state)
{
    (void)state;
    struct object *object = build_labels();
    object_address inside = address_by_nm("labels", "inside");
    g_autofree char *qualified = g_strdup_printf("labels:0x%" PRIx64, inside);
    g_autofree char *by_offset = g_strdup_printf("labels+0x%" PRIx64, inside);
    assert_located(object, "inside", false, inside);
    assert_located(object, "sized+5", true, inside);
    assert_located(object, "labels:inside+0x5", true, inside + 5);
    assert_located(object, strchr(qualified, ':') + 1, true, inside);
    assert_located(object, strchr(qualified, ':') + 1, false, 0);
    assert_located(object, qualified, false, inside);
    assert_located(object, by_offset, false, inside);
    assert_located(object, "other:inside", true, 0);
    assert_located(object, "other:0x10", true, 0);
    assert_located(object, "absent", true, 0);
    assert_located(object, "datum", false, 0);
    assert_refused(object, "sized+4", "inside the instruction");
    assert_refused(object, "0x10", "not in the code");
    assert_refused(object, "datum", "is data");
}

static void misspelt_locations_are_refused(void **state)
{
    (void)state;
    static const char *const good[] = {"f",         "f+3",      "a::b+0x1f",  "x.c:3",
                                       "lib:x.c:3", "lib:0x10", "operator++", "3d.c:7"};
    static const char *const bad[] = {"", "f+", "f+x", "+3", "0x", "0xzz", "12", "x.c:0", "x.c:"};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        assert_true(location_check(good[i], NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(location_check(bad[i], NULL));
}

static void near_names_and_completions_are_offered(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_ptr_array_add(objects, build_labels());
    g_auto(GStrv) misspelt = objects_suggest_functions(objects, "labels:steper", 3);
    assert_string_equal(misspelt[0], "stepper");
    g_auto(GStrv) unqualified = objects_suggest_functions(objects, "walk", 1);
    assert_string_equal(unqualified[0], "demo::walk");
    assert_null(unqualified[1]);

    g_auto(GStrv) completions = objects_complete_symbol(objects, "d", 4);
    g_autofree char *joined = g_strjoinv(" ", completions);
    assert_string_equal(joined, "datum demo::Tree::grow demo::fold demo::parse");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decorations_are_optional),
        cmocka_unit_test(cpp_names_match_in_every_form),
        cmocka_unit_test(every_shown_name_matches_its_function),
        cmocka_unit_test(aliases_match_once),
        cmocka_unit_test(go_names_survive_stripping),
        cmocka_unit_test(locations_lie_on_instructions),
        cmocka_unit_test(misspelt_locations_are_refused),
        cmocka_unit_test(near_names_and_completions_are_offered),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
