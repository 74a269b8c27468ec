#include "dbt/cache/translation_entries.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static unsigned below(GRand *random, int limit)
{
    return (unsigned)g_rand_int_range(random, 0, limit);
}

/* The distances lie on both sides of what the short form holds. */
static struct translation_entry entry_after(GRand *random, struct translation_entry before)
{
    return (struct translation_entry){
        .at = (uint16_t)(before.at + below(random, 80) - 40),
        .spilled = (uint16_t)(below(random, 1 << GPR_COUNT) &
                              (below(random, 4) ? 1U << GPR_RCX | 1U << GPR_R11 : UINT16_MAX)),
        .offset = before.offset + below(random, 80),
        .pc_kind = below(random, 4) ? before.pc_kind : below(random, IN_LOOKUP + 1),
        .pending_fixup = below(random, RSP_LOADED + 1),
        .verbatim = below(random, 2),
        .counted = below(random, 2),
        .recording = below(random, 2),
        .stack_words = (int)below(random, 3) - 1,
    };
}

static void packing_loses_nothing(G_GNUC_UNUSED void **state)
{
    enum { COUNT = 5000 };
    static struct translation_entry entries[COUNT];
    static uint8_t packed[COUNT * PACKED_ENTRY_BYTES];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 1; i < COUNT; i++)
        entries[i] = entry_after(random, entries[i - 1]);
    size_t size = translation_entries_pack(entries, COUNT, packed);
    assert_in_range(size, 1, sizeof entries);

    g_autofree uint8_t *kept = g_memdup2(packed, size);
    g_autofree struct translation_entry *found = translation_entries_unpack(kept, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(found[i].at, entries[i].at);
        assert_int_equal(found[i].spilled, entries[i].spilled);
        assert_int_equal(found[i].offset, entries[i].offset);
        assert_int_equal(found[i].pc_kind, entries[i].pc_kind);
        assert_int_equal(found[i].pending_fixup, entries[i].pending_fixup);
        assert_int_equal(found[i].verbatim, entries[i].verbatim);
        assert_int_equal(found[i].counted, entries[i].counted);
        assert_int_equal(found[i].recording, entries[i].recording);
        assert_int_equal(found[i].stack_words, entries[i].stack_words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(packing_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
