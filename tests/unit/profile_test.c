#include "sample_profile.h"

#include <fcntl.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const uint8_t nops[] = {0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90};

static void assert_rows(struct profile *profile, const char *options, const char *expected)
{
    g_autofree char *all = g_strconcat("--format csv ", options, NULL);
    g_autofree char *text = report_text(profile, all, NULL);
    assert_string_equal(strchr(text, '\n') + 1, expected);
}

static void events_follow_from_the_instructions(G_GNUC_UNUSED void **state)
{
    static const struct events expected = {{
        [EVENT_INSTRUCTIONS] = SAMPLE_INSTRUCTIONS,
        [EVENT_LOADS] = 2 + 2,
        [EVENT_STORES] = 2,
        [EVENT_MEMORY_INSTRUCTIONS] = 2 + 2,
        [EVENT_BYTES_READ] = 2 * 8 + 100,
        [EVENT_BYTES_WRITTEN] = 100,
        [EVENT_BRANCHES] = 15,
        [EVENT_FLOPS_SP] = 15,
        [EVENT_FLOPS_DP] = 2 * 15,
        [EVENT_CONDITIONAL_BRANCHES] = 15,
        [EVENT_TAKEN_BRANCHES] = 15 - 2,
        [EVENT_FLOPS_SCALAR] = 15,
        [EVENT_FLOPS_128] = 2 * 15,
    }};
    struct profile *profile = sample_profile("app");
    /* Whatever the keys, the rows add up to the same. */
    for (unsigned keys = 0; keys < 1 << KEY_COUNT; keys++) {
        struct grouping grouping = {0};
        for (enum key key = 0; key < KEY_COUNT; key++)
            if (keys >> key & 1)
                grouping.keys[grouping.count++] = key;
        struct table *table = table_new(profile, &grouping, NULL);
        table_sort(table, EVENT_LOADS);
        assert_memory_equal(&table->totals, &expected, sizeof expected);
        table_free(table);
    }
    profile_free(profile);
}

static void rows_are_grouped_and_sorted(G_GNUC_UNUSED void **state)
{
    struct profile *profile = sample_profile("app");
    assert_rows(profile, "--by mnemonic --show instructions",
                "addpd,15\njnz,15\nmulss,15\nmov,2\nmovsb,2\n");
    assert_rows(profile, "--by mnemonic --show bytes_read --top 2", "movsb,100\nmov,16\n");
    assert_rows(profile, "--by width --show flops_dp,flops_sp",
                "128,30,0\nnone,0,0\nscalar,0,15\n");
    assert_rows(profile, "--by thread --show instructions",
                "100 app,31,100,100\n101 app,16,101,100\n200 child,2,200,200\n");
    assert_rows(profile, "--by mnemonic --show taken_branches -m JNE", "jnz,13\n");
    /* The loop's instructions are in two blocks and two threads, and still ran 15 times each. */
    assert_rows(profile, "--by line --show instructions", "(unknown),0,49,15\n");
    profile_free(profile);
}

struct tally {
    uint64_t runs[64];
    object_address next;
};

static void tally_in_order(const struct counted_instruction *instruction, void *context)
{
    struct tally *tally = context;
    assert_true(instruction->address >= tally->next);
    tally->next = instruction->address + 1;
    tally->runs[instruction->address] = instruction->counts.runs;
}

static void overlapping_blocks_are_merged(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct profile *profile = profile_with_thread("app");
    profile_add_thread(profile, 0, 101);
    uint64_t expected[64] = {0};
    /* Enough for the threads' logs to be packed on the way. */
    for (int round = 1; round <= 1 << 17; round++) {
        int address = g_rand_int_range(random, 0, 56);
        int size = g_rand_int_range(random, 1, 9);
        uint64_t runs = g_rand_int(random);
        profile_count(profile, round % 2, profile_add_block(profile, 0, address, nops, size),
                      &(struct block_counts){.runs = runs});
        for (int i = 0; i < size; i++)
            expected[address + i] += runs;
        for (unsigned by = 0; !(round & (round - 1)) && by <= WALK_BY_PROCESS;
             by += WALK_BY_PROCESS) {
            struct tally tally = {0};
            profile_walk(profile, WALK_MERGED | WALK_FUNCTIONS | by, tally_in_order, &tally);
            assert_memory_equal(tally.runs, expected, sizeof expected);
        }
    }
    profile_free(profile);
}

static void rewritten_and_unknown_code_stay_apart(G_GNUC_UNUSED void **state)
{
    static const uint8_t versions[][1] = {{0x90}, {0xc3}, {0x06}}; /* the last is 32-bit only */
    struct profile *profile = profile_with_thread("app");
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(profile_add_block(profile, 0, 16, versions[i], 1), i);
        assert_int_equal(profile_add_block(profile, 0, 16, versions[i], 1), i);
        profile_count(profile, 0, i, &(struct block_counts){.runs = 3 - i});
    }
    assert_rows(profile, "--by mnemonic --show instructions", "nop,3\nret,2\n(unknown),1\n");
    assert_rows(profile, "--by mnemonic --show instructions -m ret", "ret,2\n");
    struct table *table = table_new(profile, &(struct grouping){{KEY_ADDRESS}, 1}, NULL);
    assert_int_equal(table->rows->len, 3);
    table_free(table);
    profile_free(profile);
}

__asm__(".pushsection .text\n"
        ".type falls_through, @function\n"
        "falls_through: nop; nop; nop\n"
        ".size falls_through, 3\n"
        ".type fallen_into, @function\n"
        "fallen_into: nop; nop; nop; nop; nop\n"
        ".size fallen_into, 5\n"
        ".popsection");

static void a_block_can_cross_functions(G_GNUC_UNUSED void **state)
{
    struct profile *profile = profile_with_thread("app");
    struct object *self = object_open("self", open("/proc/self/exe", O_RDONLY));
    object_address start;
    assert_true(object_find_symbol(self, "falls_through", &start));
    uint32_t block = profile_add_block(profile, profile_add_object(profile, self), start, nops, 8);
    profile_count(profile, 0, block, &(struct block_counts){.runs = 1});
    assert_rows(profile, "--by function --show instructions", "fallen_into,5\nfalls_through,3\n");
    profile_free(profile);
}

static void a_later_generated_function_takes_over_a_start(G_GNUC_UNUSED void **state)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    assert_true(g_file_set_contents(path, "1000 100 old\nff0 20 new\n", -1, NULL));
    struct profile *profile = profile_with_thread("app");
    uint32_t object = profile_add_object(profile, object_for_generated_code(getpid()));
    const struct block_counts once = {.runs = 1};
    profile_count(profile, 0, profile_add_block(profile, object, 0x1080, nops, 8), &once);
    profile_count(profile, 0, profile_add_block(profile, object, 0x100d, nops, 5), &once);
    /* The second block has 3 bytes below 0x1010, and 2 from there on. */
    g_autofree char *text =
        report_text(profile, "--format csv --by function --show instructions", NULL);
    assert_int_equal(unlink(path), 0);
    assert_string_equal(strchr(text, '\n') + 1, "old,10\nnew,3\n");
    profile_free(profile);
}

static void a_profile_grows_and_is_reset_between_views(G_GNUC_UNUSED void **state)
{
    struct profile *profile = sample_profile("app");
    assert_rows(profile, "--by line --show instructions", "(unknown),0,49,15\n");
    profile_reset_counts(profile);
    assert_true(profile_is_empty(profile));
    assert_rows(profile, "--by thread", "");
    profile_count(profile, 0, profile_add_block(profile, 0, 0x3000, nops, 2),
                  &(struct block_counts){.runs = 7});
    assert_rows(profile, "--by line --show instructions", "(unknown),0,14,7\n");
    assert_rows(profile, "--by thread --show instructions", "100 app,14,100,100\n");
    profile_free(profile);
}

static void run_thread(struct profile *profile, uint32_t process, pid_t tid)
{
    uint32_t thread = profile_add_thread(profile, process, tid);
    profile_count(profile, thread, 0, &(struct block_counts){.runs = 1});
    profile_end_thread(profile, thread);
}

static void threads_past_the_limit_are_merged(G_GNUC_UNUSED void **state)
{
    struct profile *profile = profile_with_thread("app");
    profile_add_block(profile, 0, 0, nops, 1);
    for (pid_t i = 0; i < PROFILE_MAX_THREADS; i++)
        run_thread(profile, 0, 1000 + i);
    assert_int_equal(profile_notes(profile)->len, 0);
    for (pid_t i = 0; i < 30; i++)
        run_thread(profile, 0, 1);
    for (pid_t i = 0; i < 20; i++)
        run_thread(profile, profile_add_process(profile, 2, "late"), 2);
    assert_int_equal(profile_notes(profile)->len, 1);
    assert_rows(profile, "--by thread --show instructions --top 3",
                "(others),30,0,100\n(others),20,0,0\n1000 app,1,1000,100\n");

    struct table *table = table_new(profile, &(struct grouping){{KEY_PROCESS}, 1}, NULL);
    table_sort(table, EVENT_INSTRUCTIONS);
    assert_int_equal(table->rows->len, 2);
    assert_int_equal(((struct row *)table->rows->pdata[0])->events.count[EVENT_INSTRUCTIONS],
                     PROFILE_MAX_THREADS + 30);
    table_free(table);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_follow_from_the_instructions),
        cmocka_unit_test(rows_are_grouped_and_sorted),
        cmocka_unit_test(overlapping_blocks_are_merged),
        cmocka_unit_test(rewritten_and_unknown_code_stay_apart),
        cmocka_unit_test(a_block_can_cross_functions),
        cmocka_unit_test(a_later_generated_function_takes_over_a_start),
        cmocka_unit_test(a_profile_grows_and_is_reset_between_views),
        cmocka_unit_test(threads_past_the_limit_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
