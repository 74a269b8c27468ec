#include "sample_profile.h"

struct profile *profile_with_thread(const char *command)
{
    struct profile *profile = profile_new();
    profile_begin_run(profile, (char *[]){(char *)command, NULL}, "", "fast")->ending = RUN_EXITED;
    profile_add_object(profile, object_for_generated_code(0));
    profile_add_thread(profile, profile_add_process(profile, 100, command), 100);
    return profile;
}

struct profile *sample_profile(const char *command)
{
    static const uint8_t code[] = {0x48, 0x8b, 0x07, 0x66, 0x0f, 0x58, 0xc1,
                                   0xf3, 0x0f, 0x59, 0xc1, 0x75, 0xf6};
    static const uint8_t copy[] = {0xf3, 0xa4};
    struct profile *profile = profile_with_thread(command);
    uint32_t entry = profile_add_block(profile, 0, 0x1000, code, sizeof code);
    uint32_t loop = profile_add_block(profile, 0, 0x1003, code + 3, sizeof code - 3);
    profile_count(profile, 0, entry, &(struct block_counts){.runs = 1, .taken = 1});
    profile_count(profile, 0, loop, &(struct block_counts){.runs = 9, .taken = 8});

    uint32_t second = profile_add_thread(profile, 0, 101);
    profile_count(profile, second, loop, &(struct block_counts){.runs = 4, .taken = 3});
    profile_count(profile, second, entry, &(struct block_counts){.runs = 1, .taken = 1});
    profile_end_thread(profile, second);

    uint32_t child = profile_add_thread(profile, profile_add_process(profile, 200, "child"), 200);
    uint32_t rep = profile_add_block(profile, 0, 0x2000, copy, sizeof copy);
    profile_count(profile, child, rep, &(struct block_counts){.iterations = 60});
    profile_count(profile, child, rep, &(struct block_counts){.runs = 2, .iterations = 40});

    profile_set_region(profile, profile_add_region(profile, "kernel"),
                       &(struct region_counts){.calls = 2, .instructions = 47, .abandoned = 1});
    profile_add_note(profile, "a note");
    return profile;
}

char *report_text(struct profile *profile, const char *options, const struct style *style)
{
    struct view view = {0};
    g_autofree char *line = g_strconcat("report ", options, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_group(context, view_options(&view));
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    g_assert_true(g_option_context_parse_strv(context, &words, NULL));

    char *text = NULL;
    size_t size = 0;
    struct report report = {.out = open_memstream(&text, &size), .profile = profile, .view = &view};
    if (style)
        report.style = *style;
    g_assert_true(report_write(&report, NULL));
    fclose(report.out);
    view_clear(&view);
    return text;
}
