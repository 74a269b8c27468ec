/* Loop cutting, the passes and the derivation of counts, on random control-flow graphs. The
 * expected counts come from walking each graph. */
#include "dbt/opt/passes.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 3000, WALKS = 40, BASE = 0x400000, BLOCK_SIZE = 16, ELSEWHERE = 0x500000 };

static int below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, (int)limit);
}

static void add_instruction(struct graph *graph, const uint8_t *bytes, size_t size)
{
    const struct instruction_form *form = decode(bytes, size);
    graph_add(graph, &form, 1, bytes);
}

/* Every block takes BLOCK_SIZE bytes, so that a branch can aim at one that does not exist yet. */
static void add_random_block(struct graph *graph, GRand *random, size_t blocks)
{
    static const struct {
        uint8_t size, bytes[6];
    } endings[] = {{6, {0x0f, 0x85}} /* jnz */, {6, {0x0f, 0x84}} /* jz */, {5, {0xe9}} /* jmp */,
                   {5, {0xe8}} /* call */,      {1, {0xc3}} /* ret */,      {1, {0x90}} /* nop */};
    program_address address = BASE + graph->block_count * BLOCK_SIZE;
    struct block_plan *plan = graph_begin_block(graph, address, 0);
    plan->wants_entry_point = below(random, 5) == 0;
    for (enum way way = 0; way < WAY_COUNT; way++)
        plan->expected.ways[way] =
            below(random, 3) ? 0 : 1000 - below(random, 1 << below(random, 10));
    int choice = below(random, G_N_ELEMENTS(endings));
    size_t size = endings[choice].size, filler = BLOCK_SIZE - size;
    const uint8_t add[] = {0x01, 0xd8}, nop[] = {0x90};
    for (; filler >= sizeof add && below(random, 8); filler -= sizeof add)
        add_instruction(graph, add, sizeof add);
    uint8_t long_nop[] = {0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66,
                          0x66, 0x66, 0x66, 0x66, 0x66, 0x66, *nop};
    if (filler)
        add_instruction(graph, long_nop + sizeof long_nop - filler, filler);

    uint8_t bytes[sizeof endings->bytes];
    memcpy(bytes, endings[choice].bytes, size);
    program_address target =
        below(random, 8) ? BASE + below(random, blocks) * BLOCK_SIZE : ELSEWHERE;
    uint32_t distance = (uint32_t)(target - address - BLOCK_SIZE);
    if (size > sizeof distance)
        memcpy(bytes + size - sizeof distance, &distance, sizeof distance);
    add_instruction(graph, bytes, size);
}

static struct graph *random_graph(GRand *random, bool hot)
{
    static struct graph unordered, ordered;
    size_t blocks = 1 + below(random, 1 << below(random, 8));
    graph_begin(&unordered, (struct entry){BASE, VARIANT_WHOLE});
    while (unordered.block_count < blocks)
        add_random_block(&unordered, random, blocks);
    graph_connect(&unordered);
    graph_cut_loops(&unordered);
    if (hot)
        graph_lay_out(&ordered, &unordered,
                      tuning_for(below(random, 2) ? &(struct observer){0} : NULL));
    return hot ? &ordered : &unordered;
}

static void every_inner_edge_leads_where_the_program_goes(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t edges = 0, clones = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct graph *graph = random_graph(random, round % 2);
        const struct block *blocks = graph->blocks;
        g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
        program_address last = 0;
        assert_int_equal(blocks[0].address, BASE);
        for (size_t i = 0; i < graph->block_count; i++) {
            last = MAX(last, blocks[i].address);
            clones += blocks[i].is_clone;
            assert_true(blocks[i].is_clone ||
                        g_hash_table_add(originals, GSIZE_TO_POINTER(blocks[i].address)));
            for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
                uint8_t to = block_successor(&graph->blocks[i], way);
                edges += to != OUTSIDE;
                if (to != OUTSIDE)
                    assert_int_equal(blocks[to].address, graph_destination(graph, i, way));
            }
        }
        assert_int_equal(g_hash_table_size(originals), (last - BASE) / BLOCK_SIZE + 1);
    }
    assert_true(edges > ROUNDS && clones > 0);
}

/* A graph as a thread runs it, with a counted side entry that may lead to any block. */
struct run {
    struct fragment fragment, side_entry;
    uint64_t counters[WAY_COUNT * MOST_BLOCKS + 1];
    struct traffic truth[MOST_BLOCKS];
};

static void take(struct run *run, size_t block, enum way way)
{
    uint16_t counter = run->fragment.blocks[block].counters[way];
    assert_int_not_equal(counter, NO_EDGE);
    run->truth[block].ways[way]++;
    if (counter != DERIVED)
        run->counters[counter]++;
}

static size_t enter(struct run *run, GRand *random)
{
    size_t block = below(random, run->fragment.block_count);
    if (block == run->side_entry.host_block)
        run->counters[run->side_entry.first_counter]++;
    else if (run->fragment.blocks[block].counters[WAY_IN] == NO_EDGE)
        take(run, block = 0, WAY_IN);
    else
        take(run, block, WAY_IN);
    return block;
}

/* Returns the block at whose start it has stopped, or OUTSIDE. */
static size_t walk(struct run *run, GRand *random, int most_blocks)
{
    bool has_run[MOST_BLOCKS] = {false};
    size_t block = enter(run, random);
    for (; block != OUTSIDE && most_blocks > 0; most_blocks--) {
        const struct block *own = &run->fragment.blocks[block];
        assert_false(has_run[block]);
        has_run[block] = true;
        take(run, block, WAY_THROUGH);
        enum way way = forks(own) && below(random, 2) ? WAY_TAKEN : WAY_ONWARD;
        if (own->calls && (own->onward == OUTSIDE || below(random, 4) == 0))
            return OUTSIDE;
        if (own->calls)
            memset(has_run, false, sizeof has_run);
        if (own->calls || forks(own))
            take(run, block, way);
        block = block_successor(own, way);
    }
    return block;
}

static void counts_are_derived_exactly_wherever_a_thread_stops(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t counters = 0, blocks = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct graph *graph = random_graph(random, round % 2);
        graph_place_counters(graph);
        static struct run run;
        run = (struct run){
            .fragment = {.block_count = (uint8_t)graph->block_count,
                         .blocks = graph->blocks,
                         .side_entry = &run.side_entry},
            .side_entry = {.counter_count = 1,
                           .first_counter = (uint32_t)graph->counter_count,
                           .host_block = (uint8_t)below(random, graph->block_count)},
        };
        for (int i = 0; i < WALKS; i++)
            assert_int_equal(walk(&run, random, INT_MAX), OUTSIDE);
        size_t stopped = walk(&run, random, below(random, 6));

        struct traffic derived[MOST_BLOCKS];
        fragment_derive(&run.fragment, run.counters, stopped, derived);
        assert_memory_equal(derived, run.truth, graph->block_count * sizeof *derived);
        counters += graph->counter_count;
        blocks += graph->block_count;
    }
    /* Half of the blocks branch or call, and only those need a counter. */
    assert_true(counters < blocks);
}

static void a_superblock_is_entered_only_at_its_first_block(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    size_t continuing = 0, coalesced = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct graph *graph = random_graph(random, round % 2);
        size_t blocks = graph->block_count;
        graph_form_superblocks(graph);
        coalesced += blocks - graph->block_count;
        graph_place_counters(graph);
        size_t length = 0;
        for (size_t i = 0; i < graph->block_count; i++) {
            const struct block *block = &graph->blocks[i];
            length = (block->continues ? length : 0) + block->instructions;
            continuing += block->continues;
            assert_in_range(length, 1, MOST_SUPERBLOCK_INSTRUCTIONS);
            assert_true(!block->continues || block->counters[WAY_IN] == NO_EDGE);
            for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
                uint8_t to = block_successor(block, way);
                if (to != OUTSIDE)
                    assert_int_equal(graph->blocks[to].address, graph_destination(graph, i, way));
                if (to != OUTSIDE && graph->blocks[to].continues)
                    assert_true(to == i + 1 && !block->calls);
            }
        }
    }
    assert_true(continuing > ROUNDS && coalesced > 0);
}

/* From any block, as through a side entry. */
static void walk_on_budget(const struct graph *graph, GRand *random)
{
    size_t index = below(random, graph->block_count);
    size_t paid = graph->blocks[index].prepaid;
    while (index != OUTSIDE) {
        const struct block *block = &graph->blocks[index];
        assert_true(block->counters[WAY_IN] == NO_EDGE || graph->plans[index].charge > 0);
        assert_in_range(graph->plans[index].charge, 0, MOST_CHARGED);
        if (graph->plans[index].charge)
            paid = graph->plans[index].charge;
        assert_true(paid >= block->instructions);
        paid = block->calls ? 0 : paid - block->instructions;
        if (block->calls && below(random, 4) == 0)
            return;
        index = block_successor(block, forks(block) && below(random, 2) ? WAY_TAKEN : WAY_ONWARD);
    }
}

static void no_instruction_runs_before_it_is_charged(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    size_t charging = 0, blocks = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct graph *graph = random_graph(random, round % 2);
        graph_place_charges(graph);
        graph_place_counters(graph);
        for (int i = 0; i < WALKS; i++)
            walk_on_budget(graph, random);
        for (size_t i = 0; i < graph->block_count; i++, blocks++)
            charging += graph->plans[i].charge > 0;
    }
    assert_true(charging < blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_inner_edge_leads_where_the_program_goes),
        cmocka_unit_test(counts_are_derived_exactly_wherever_a_thread_stops),
        cmocka_unit_test(a_superblock_is_entered_only_at_its_first_block),
        cmocka_unit_test(no_instruction_runs_before_it_is_charged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
