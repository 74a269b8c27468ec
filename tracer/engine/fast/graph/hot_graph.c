#include "hot_graph.h"
#include "../links.h"
#include "../probing.h"
#include "../translate.h"
#include "graph.h"

#include <stdlib.h>

enum { MOST_LAYOUTS = 7 };
static const double tolerated_excess = 1.2;

static double sum_of_runs(const struct fragment *graph, const struct traffic *traffic)
{
    double runs = 1;
    for (size_t i = 0; i < graph->block_count; i++)
        runs += (double)traffic[i].ways[WAY_THROUGH] * graph->blocks[i].instructions;
    return runs;
}

static double sum_of_raises(const struct fragment *graph, const uint64_t *counters)
{
    double raises = 0;
    for (const struct fragment *each = graph; each; each = each->porch)
        for (size_t i = 0; i < each->counter_count; i++)
            raises += (double)counters[each->first_counter + i];
    for (size_t i = 0; i < graph->block_count; i++)
        if (graph->blocks[i].ending == ENDS_REPEATING)
            raises -= (double)counters[graph->first_counter + graph->blocks[i].counter];
    return raises;
}

static bool runs_as_promised(const struct fragment *graph, const uint64_t *counters,
                             const struct traffic *traffic)
{
    return sum_of_raises(graph, counters) / sum_of_runs(graph, traffic) <
           tolerated_excess * graph->promised_cost;
}

/* True if there were any. */
static bool note_bad_guesses(struct cache *cache, const struct fragment *graph,
                             const struct traffic *traffic)
{
    bool any = false;
    for (size_t i = 0; i < graph->block_count; i++) {
        const struct block *block = &graph->blocks[i];
        if (block->ending == ENDS_GUESSING &&
            traffic[i].ways[WAY_TAKEN] > traffic[i].ways[WAY_ONWARD])
            any |= g_hash_table_add(cache->promotion.unpredictable,
                                    GSIZE_TO_POINTER(block->address + block->size));
    }
    return any;
}

struct original {
    uint64_t distance; /* from the entry */
    size_t block;
};

static int by_distance(const void *one, const void *other)
{
    const struct original *a = one, *b = other;
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : (int)a->block - (int)b->block;
}

/* The old graph's own blocks, in the program's order, each with the traffic of all its copies. */
static void gather(struct graph *graph, const struct fragment *old, const struct traffic *traffic,
                   bool drops_unused)
{
    struct original all[MOST_BLOCKS];
    for (size_t i = 0; i < old->block_count; i++)
        all[i] = (struct original){old->blocks[i].address - old->blocks[0].address, i};
    qsort(all, old->block_count, sizeof *all, by_distance);
    graph_begin(graph, old->entry);
    for (size_t first = 0, end = 0; first < old->block_count; first = end) {
        struct traffic sum = {0};
        size_t own = OUTSIDE;
        for (; end < old->block_count && all[end].distance == all[first].distance; end++) {
            own = old->blocks[all[end].block].is_clone ? own : all[end].block;
            for (enum way way = 0; way < WAY_IN; way++)
                sum.ways[way] += traffic[all[end].block].ways[way];
        }
        uint64_t runs = sum.ways[WAY_THROUGH];
        if (own == OUTSIDE || (drops_unused && own > 0 && !runs && !old->nodes[own].has_run))
            continue;
        struct node *node = &graph->nodes[graph->path.block_count];
        if (!is_conditional(&old->blocks[own]))
            sum = (struct traffic){{[WAY_THROUGH] = runs, [WAY_ONWARD] = runs}};
        graph_copy_block(graph, &old->blocks[own], old->bytes)->expected = sum;
        node->has_run = runs || old->nodes[own].has_run;
        node->taken_share =
            runs ? share_of(sum.ways[WAY_TAKEN], runs) : old->nodes[own].taken_share;
    }
}

/* What has run more often than its predecessors account for has come from outside. */
static void find_entrances(struct graph *graph, const struct cache *cache)
{
    size_t blocks = graph->path.block_count;
    for (size_t i = 0; i < blocks; i++)
        graph->plans[i].expected.ways[WAY_IN] = graph_runs(graph, i);
    for (size_t i = 0; i < blocks; i++) {
        for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
            size_t to = *graph_successor(graph, i, way);
            uint64_t *entered = to == OUTSIDE ? NULL : &graph->plans[to].expected.ways[WAY_IN];
            if (entered)
                *entered -= MIN(*entered, graph_flow(graph, i, way));
        }
    }
    for (size_t i = 0; i < blocks; i++) {
        struct block_plan *plan = &graph->plans[i];
        struct entry entry = {graph->path.blocks[i].address, graph->path.entry.variant};
        const struct entrance *entrance =
            i == 0 || plan->expected.ways[WAY_IN] ? cache_find(cache, entry) : NULL;
        plan->wants_entrance = entrance;
        plan->wants_landing = entrance && entrance->landing;
        plan->only_looked_up = plan->wants_landing && entrance->incoming == NO_EXIT;
    }
}

/* Those that the new graph has no room for would each cost a request. */
static void add_porches(struct cache *cache, const struct graph *graph)
{
    for (size_t i = 1; i < graph->path.block_count; i++) {
        const struct block_plan *plan = &graph->plans[i];
        struct entry entry = {graph->path.blocks[i].address, graph->path.entry.variant};
        if (plan->wants_entrance && plan->expected.ways[WAY_IN] > 0)
            translate(cache, (struct wish){entry, plan->wants_landing}, NULL);
    }
}

bool hot_graph_replace(struct cache *cache, struct fragment *old, const uint64_t *counters,
                       uint64_t often)
{
    static struct graph unordered, graph;
    struct traffic traffic[MOST_BLOCKS];
    graph_derive(old, counters, OUTSIDE, traffic);
    bool is_due = note_bad_guesses(cache, old, traffic) || !old->is_hot ||
                  (often && !old->has_grown) || !runs_as_promised(old, counters, traffic) ||
                  probing_is_hasty();
    if (!is_due || old->layouts == MOST_LAYOUTS)
        return false;
    gather(&unordered, old, traffic, often && old->is_hot);
    graph_connect(&unordered);
    find_entrances(&unordered, cache);
    if (often)
        graph_grow(&unordered, cache, old, traffic, often);
    graph_cut_loops(&unordered);
    graph_lay_out(&graph, &unordered);
    graph.path.layouts = old->layouts + 1;

    pages_release_blocks(cache, old);
    struct fragment *hot = translate_graph(cache, old->arena, &graph);
    links_retire(cache, old);
    if (!hot)
        return true;
    hot->has_grown = often;
    hot->promised_cost = (float)(graph.expected_raises / graph.expected_instructions);
    add_porches(cache, &graph);
    return true;
}
