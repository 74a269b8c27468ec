#include "hot_graph.h"
#include "../links.h"
#include "../translate.h"
#include "graph.h"

enum { MOST_LAYOUTS = 6 };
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

bool hot_graph_replace(struct cache *cache, struct fragment *old, const uint64_t *counters)
{
    static struct graph graph;
    struct traffic traffic[MOST_BLOCKS];
    graph_derive(old, counters, OUTSIDE, traffic);
    double runs = sum_of_runs(old, traffic);
    if (old->is_hot && (old->layouts == MOST_LAYOUTS || sum_of_raises(old, counters) / runs <
                                                            tolerated_excess * old->promised_cost))
        return false;
    graph_lay_out(&graph, cache, old, traffic);
    graph.path.layouts = old->layouts + 1;
    struct fragment *hot = translate_graph(cache, old->arena, &graph);
    if (!hot)
        return true;
    hot->promised_cost = (float)(graph.expected_raises / runs);
    links_retire(cache, old);
    add_porches(cache, &graph);
    return true;
}
