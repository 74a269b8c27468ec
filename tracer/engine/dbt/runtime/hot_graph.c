#include "hot_graph.h"
#include "dbt/cache/links.h"
#include "dbt/cache/pages.h"
#include "dbt/opt/merge_set.h"
#include "dbt/opt/passes.h"
#include "translate.h"

enum { MOST_LAYOUTS = 10, SHARE_WORTH_FOLLOWING = 16 };
static const double tolerated_excess = 1.2, tolerated_leak = 0.04;

static double sum_of_instructions(const struct merge_set *merge_set)
{
    double instructions = 1;
    for (const struct merge_set_block *each = merge_set->blocks;
         each < merge_set->blocks + merge_set->block_count; each++)
        instructions += (double)each->traffic.ways[WAY_THROUGH] * each->block->instructions;
    return instructions;
}

static double sum_of_increments(const struct fragment *graph, const uint64_t *counters)
{
    double increments = 0;
    for (const struct fragment *each = graph; each; each = each->side_entry)
        for (size_t i = 0; i < each->counter_count; i++)
            increments += (double)counters[each->first_counter + i];
    for (size_t i = 0; i < graph->block_count; i++)
        if (graph->blocks[i].ending == ENDS_REPEATING)
            increments -= (double)counters[graph->first_counter + graph->blocks[i].iterations];
    return increments;
}

/* Remembers the indirect branches that went elsewhere more often than guessed. True if any
 * is new. */
static bool note_bad_guesses(struct cache *cache, const struct merge_set *merge_set)
{
    bool any = false;
    for (const struct merge_set_block *each = merge_set->blocks;
         each < merge_set->blocks + merge_set->block_count; each++)
        if (each->block->ending == ENDS_GUESSING &&
            each->traffic.ways[WAY_TAKEN] > each->traffic.ways[WAY_ONWARD])
            any |= g_hash_table_add(cache->promotion.unpredictable,
                                    GSIZE_TO_POINTER(each->block->address + each->block->size));
    return any;
}

/* Whether inlined callees are often left before they return. */
static bool leaks(const struct merge_set *merge_set)
{
    double calls = 0, returns = 0;
    for (const struct merge_set_block *each = merge_set->blocks;
         each < merge_set->blocks + merge_set->block_count; each++) {
        if (each->block->inlines > 0)
            calls += (double)each->traffic.ways[WAY_THROUGH];
        else if (each->block->inlines < 0)
            returns += (double)each->traffic.ways[WAY_ONWARD];
    }
    return calls - returns > tolerated_leak * calls + MOST_BLOCKS;
}

static bool is_due(struct cache *cache, const struct merge_set *alone, const uint64_t *counters)
{
    const struct fragment *old = alone->members[0];
    return note_bad_guesses(cache, alone) || !old->is_hot ||
           cache->diagnostics->test_hooks.all_hot || leaks(alone) ||
           sum_of_increments(old, counters) / sum_of_instructions(alone) >
               tolerated_excess * old->promised_cost;
}

/* Adds the entry points that the new graph has left out, each of which would cost a request. */
static void add_side_entries(struct cache *cache, const struct graph *graph)
{
    for (size_t i = 1; i < graph->block_count; i++) {
        const struct block_plan *plan = &graph->plans[i];
        struct entry entry = {graph->blocks[i].address, graph->entry.variant};
        if (!plan->wants_entry_point || plan->expected.ways[WAY_IN] == 0)
            continue;
        for (enum entry_kind kind = ENTRY_KINDS; kind-- > 0;)
            if (plan->entry_kinds >> kind & 1)
                translate(cache, (struct translation_request){entry, kind}, NULL);
    }
}

bool hot_graph_replace(struct cache *cache, struct fragment *old, const uint64_t *counters,
                       uint64_t runs, bool grows)
{
    static struct merge_set merge_set;
    static struct graph unordered, graph;
    uint64_t often = MAX(runs / SHARE_WORTH_FOLLOWING, 1);
    merge_set_begin(&merge_set, old, counters);
    if ((!is_due(cache, &merge_set, counters) && grows == old->has_grown) ||
        old->layouts == MOST_LAYOUTS)
        return false;
    merge_set_add_neighbours(&merge_set, cache, counters, often);
    merge_set_gather(&merge_set, cache, grows && old->is_hot, &unordered);
    if (grows)
        graph_grow(&unordered, cache, &merge_set, often);
    graph_cut_loops(&unordered);
    graph_lay_out(&graph, &unordered, cache->tuning);
    graph.layouts = old->layouts + 1;

    for (size_t i = 0; i < merge_set.member_count; i++)
        pages_release_blocks(cache, merge_set.members[i]);
    struct fragment *hot = translate_graph(cache, old->arena, &graph);
    for (size_t i = 0; i < merge_set.member_count; i++)
        links_retire(cache, merge_set.members[i]);
    if (!hot)
        return true;
    hot->has_grown = grows;
    hot->promised_cost = (float)(graph.expected_increments / graph.expected_instructions);
    add_side_entries(cache, &graph);
    return true;
}
