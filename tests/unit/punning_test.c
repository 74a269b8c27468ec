/* A pun is a jump to its springboard, and leaves every other instruction whole or trapping. */
#include "rewrite/punning.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Instructions of random lengths, the last of which may be followed by an entry point. */
static struct jump_patch any_room(GRand *random)
{
    static const program_address bases[] = {0x400000, 0x555555554000, 0x7ffff7000000};
    struct jump_patch patch = {bases[g_rand_int_range(random, 0, G_N_ELEMENTS(bases))] +
                                   g_rand_int_range(random, 0, 1 << 20),
                               .starts = 1};
    do {
        patch.room += g_rand_int_range(random, 1, g_rand_boolean(random) ? 4 : 9);
        patch.starts |= 1U << patch.room;
    } while (patch.room < JUMP_SIZE && g_rand_int_range(random, 0, 4));
    return patch;
}

static void check_pun(const struct pun *pun, uint8_t *code, size_t size)
{
    const struct jump_patch *patch = &pun->patch;
    assert_in_range(pun->covered, patch->size, patch->room);
    assert_true(patch->starts >> pun->covered & 1);
    memcpy(code, patch->bytes, patch->size);
    const struct instruction_form *jump = decode(code, size);
    assert_int_equal(jump->flow, FLOW_JUMP);
    assert_int_equal(branch_target(jump, code, patch->address), pun->springboard);
    for (unsigned at = 1; at < pun->covered; at++)
        if (patch->starts >> at & 1)
            assert_null(decode(code + at, size - at));
}

static void a_pun_is_safe_to_enter_at_any_instruction(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) taken = g_array_new(false, false, sizeof(struct address_range));
    struct areas areas;
    struct near_allocator allocator;
    areas_init(&areas);
    near_allocator_init(&allocator, &areas, NULL);
    allocator.taken = taken;
    unsigned short_patches = 0, with_trap_bytes = 0;
    for (int round = 0; round < 20000; round++) {
        uint8_t code[32];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (uint8_t)g_rand_int(random);
        struct pun pun = {.patch = any_room(random)};
        if (!pun_design(&pun, code, JUMP_PATCH_MOST_BYTES, round % 2, &allocator, random))
            continue;
        if (!pun.springboard)
            pun_aim(&pun, pun.patch.address - PAGE_BYTES);
        assert_true(room_is_free(taken, range_at(pun.springboard, SPRINGBOARD_BYTES)));
        check_pun(&pun, code, sizeof code);
        short_patches += pun.patch.size < JUMP_SIZE;
        with_trap_bytes += (pun.patch.starts & ((1U << pun.covered) - 1)) > 1;
    }
    assert_true(short_patches > 1000 && with_trap_bytes > 1000);
    near_allocator_clear(&allocator);
    areas_clear(&areas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pun_is_safe_to_enter_at_any_instruction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
