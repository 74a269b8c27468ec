#include "sample_profile.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Takes `actual` over. */
static void assert_text(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    g_free(actual);
}

static void numbers_are_grouped_and_shares_are_honest(G_GNUC_UNUSED void **state)
{
    assert_string_equal(text_number(0).text, "0");
    assert_string_equal(text_number(999).text, "999");
    assert_string_equal(text_number(1000).text, "1,000");
    assert_string_equal(text_number(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(text_percent(1, 3).text, "33.3%");
    assert_string_equal(text_percent(0, 3).text, "0.0%");
    assert_string_equal(text_percent(1, 100000).text, "<0.1%");
    assert_string_equal(text_percent(99999, 100000).text, ">99.9%");
    assert_string_equal(text_percent(0, 0).text, "-");
}

static void hostile_names_stay_text(G_GNUC_UNUSED void **state)
{
    assert_text(text_safe("é\033[2J\n\xff"), "é\\x1b[2J\\x0a\\xff");
    assert_text(text_safe("\xc2\x9b"), "\\xc2\\x9b");
    assert_text(text_csv("=cmd()"), "'=cmd()");
    assert_text(text_csv("f(a, \"b\")"), "\"f(a, \"\"b\"\")\"");
    assert_text(text_markdown("<b>|*a_b*_"), "\\<b\\>\\|\\*a_b\\*\\_");
    assert_text(text_command((const char *[]){"sh", "-c", "a b", "", NULL}), "sh -c 'a b' ''");
    json_auto_t *json = text_json("a\n\xff");
    assert_string_equal(json_string_value(json), "a\n\\xff");
}

static void long_names_lose_the_least_useful_part(G_GNUC_UNUSED void **state)
{
    static const char name[] = "std::vector<std::pair<long, long>>::push(std::pair<long, long>)";
    assert_text(text_shorten(name, 70, SHORTEN_NAME), name);
    assert_text(text_shorten(name, 50, SHORTEN_NAME),
                "std::vector<std::pair<...>>::push(std::pair<...>)");
    assert_text(text_shorten(name, 30, SHORTEN_NAME), "std::vector<...>::push(...)");
    assert_text(text_shorten(name, 10, SHORTEN_NAME), "std::ve...");
    assert_text(text_shorten("operator<<(stream&, list<int>)", 20, SHORTEN_NAME),
                "operator<<(...)");
    assert_text(text_shorten("(unnamed in app)", 11, SHORTEN_NAME), "(unnamed...");
    assert_text(text_shorten("/usr/src/sum.c:12", 11, SHORTEN_START), "...sum.c:12");
    assert_text(text_shorten("行列の積", 6, SHORTEN_END), "行...");
}

static void reports_fit_the_terminal(G_GNUC_UNUSED void **state)
{
    g_autofree char *command = g_strnfill(300, 'x');
    struct profile *profile = sample_profile(command);
    for (int width = 50; width <= 200; width++) {
        struct style style = {.width = width, .height = 24, .unicode = width % 2};
        g_autofree char *text = report_text(profile, width % 3 ? "" : "--by process", &style);
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (char **line = lines; *line; line++)
            assert_in_range(text_width(*line), 0, width);
    }
    profile_free(profile);
}

static void only_a_coloured_style_gets_escapes(G_GNUC_UNUSED void **state)
{
    struct profile *profile = sample_profile("\033[31m");
    g_autofree char *plain = report_text(profile, "--by process", NULL);
    g_autofree char *coloured = report_text(profile, "", &(struct style){.colour = true});
    assert_null(strchr(plain, '\033'));
    assert_non_null(strstr(coloured, "\033[1m49\033[0m instructions"));
    profile_free(profile);
}

static void a_selection_is_shown_beside_the_whole(G_GNUC_UNUSED void **state)
{
    struct profile *profile = sample_profile("app");
    assert_text(report_text(profile, "-m 'addpd,mul*' --by mnemonic --show flops_dp", NULL),
                "app exited with status 0 after 0.00 s\n"
                "Showing 30 of 49 instructions (61.2%): addpd, mul*\n"
                "\n"
                "30 instructions  0 branches  0 load or store\n"
                "15 single FLOPs  0 loads     0 bytes read\n"
                "30 double FLOPs  0 stores    0 bytes written\n"
                "FLOPs by width: 33.3% scalar, 66.7% 128-bit\n"
                "\n"
                "instructions  calls  per call  region\n"
                "          47      2       ~24  kernel  1 ended by a jump or an exception\n"
                "\n"
                "flops_dp   share                mnemonic\n"
                "      30  100.0%  ############  addpd\n"
                "       0    0.0%                mulss\n"
                "\n"
                "warning: a note\n");
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_grouped_and_shares_are_honest),
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(long_names_lose_the_least_useful_part),
        cmocka_unit_test(reports_fit_the_terminal),
        cmocka_unit_test(only_a_coloured_style_gets_escapes),
        cmocka_unit_test(a_selection_is_shown_beside_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
