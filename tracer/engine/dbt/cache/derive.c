/* Derives every edge's count from those off the spanning tree (Knuth). As much flows out of a
 * vertex as flows in; that settles the edge to a leaf of the tree, which makes further leaves. */
#include "cache.h"

#include <string.h>

struct derivation_step {
    uint16_t number; /* of the edge, by block and way */
    struct edge edge;
    uint16_t source; /* its counter, or else the leaf at one of its ends */
};

/* The edges in an order in which they can be settled: first those with counters. */
struct derivation {
    uint16_t counted, count;
    struct derivation_step steps[];
};

enum { MOST_STEPS = MOST_BLOCKS * WAY_COUNT };

struct vertex {
    uint16_t open,
        unknown; /* how many of its edges are not settled, and the xor of their numbers */
};

struct solver {
    struct derivation *derivation;
    struct vertex vertices[VERTEX_COUNT];
    struct edge edges[MOST_STEPS];
};

static void toggle_unknown(struct solver *solver, size_t number, int change)
{
    struct edge edge = solver->edges[number];
    solver->vertices[edge.from].open += change;
    solver->vertices[edge.from].unknown ^= number;
    solver->vertices[edge.to].open += change;
    solver->vertices[edge.to].unknown ^= number;
}

static void add_step(struct solver *solver, size_t number, size_t source)
{
    struct derivation *derivation = solver->derivation;
    derivation->steps[derivation->count++] =
        (struct derivation_step){(uint16_t)number, solver->edges[number], (uint16_t)source};
}

static inline void add_edge(struct solver *solver, const struct block *blocks, size_t block,
                            enum way way)
{
    uint16_t counter = blocks[block].counters[way];
    size_t number = block * WAY_COUNT + way;
    solver->edges[number] = edge_of(blocks, block, way);
    if (counter == DERIVED)
        toggle_unknown(solver, number, 1);
    else if (counter != NO_EDGE)
        add_step(solver, number, counter);
}

static void peel(struct solver *solver, size_t leaf)
{
    while (leaf != OUTER_VERTEX && solver->vertices[leaf].open == 1) {
        size_t number = solver->vertices[leaf].unknown;
        add_step(solver, number, leaf);
        toggle_unknown(solver, number, -1);
        leaf ^= solver->edges[number].from ^ solver->edges[number].to;
    }
}

/* Unless the graph keeps its own, the result lasts until the next call. */
static const struct derivation *derivation_of(const struct fragment *graph)
{
    static struct solver solver;
    if (graph->derivation)
        return graph->derivation;
    if (!solver.derivation)
        solver.derivation =
            g_malloc(sizeof(struct derivation) + MOST_STEPS * sizeof(struct derivation_step));

    size_t vertices = (size_t)2 * graph->block_count;
    solver.derivation->count = 0;
    memset(solver.vertices, 0, vertices * sizeof *solver.vertices);
    for (size_t block = 0; block < graph->block_count; block++) {
        add_edge(&solver, graph->blocks, block, WAY_THROUGH);
        add_edge(&solver, graph->blocks, block, WAY_ONWARD);
        add_edge(&solver, graph->blocks, block, WAY_TAKEN);
        add_edge(&solver, graph->blocks, block, WAY_IN);
    }
    solver.derivation->counted = solver.derivation->count;
    for (size_t vertex = 0; vertex < vertices; vertex++)
        peel(&solver, vertex);
    return solver.derivation;
}

void fragment_keep_derivation(struct cache *cache, struct fragment *graph)
{
    if (graph->derivation)
        return;
    const struct derivation *derivation = derivation_of(graph);
    size_t size = sizeof *derivation + derivation->count * sizeof *derivation->steps;
    graph->derivation = obstack_copy(&cache->fragments, derivation, size);
}

static void settle(const struct derivation_step *step, uint64_t flow, uint64_t *surpluses,
                   struct traffic *traffic)
{
    traffic[step->number / WAY_COUNT].ways[step->number % WAY_COUNT] = flow > INT64_MAX ? 0 : flow;
    surpluses[step->edge.from] -= flow;
    surpluses[step->edge.to] += flow;
}

void fragment_derive(const struct fragment *graph, const uint64_t *counters, size_t stopped,
                     struct traffic *traffic)
{
    /* Of each vertex's settled edges: what flows in less what flows out. */
    static uint64_t surpluses[VERTEX_COUNT];
    memset(surpluses, 0, sizeof *surpluses * 2 * graph->block_count);
    memset(traffic, 0, graph->block_count * sizeof *traffic);
    for (const struct fragment *side_entry = graph->side_entry; side_entry;
         side_entry = side_entry->side_entry)
        if (side_entry->counter_count)
            surpluses[(size_t)2 * side_entry->host_block] += counters[side_entry->first_counter];
    surpluses[2 * stopped]--;

    const struct derivation *derivation = derivation_of(graph);
    const struct derivation_step *step = derivation->steps;
    for (; step < derivation->steps + derivation->counted; step++)
        settle(step, counters[graph->first_counter + step->source], surpluses, traffic);
    for (; step < derivation->steps + derivation->count; step++) {
        uint64_t sign = (uint64_t)2 * (step->source == step->edge.from) - 1;
        settle(step, sign * surpluses[step->source], surpluses, traffic);
    }
}

static int instructions_on(const struct fragment *graph, size_t number)
{
    return number % WAY_COUNT == WAY_THROUGH ? graph->blocks[number / WAY_COUNT].instructions : 0;
}

/* Each vertex gets a potential that makes the tree's edges weigh nothing. Potentials cancel out on
 * a cycle, so the counted edges of an execution carry all its instructions (Ball's
 * event counting). */
void fragment_weigh(const struct fragment *fragment, int16_t *weights)
{
    const struct fragment *graph = fragment->host ? fragment->host : fragment;
    const struct derivation *derivation = derivation_of(graph);
    int potentials[VERTEX_COUNT] = {0};
    for (size_t i = derivation->count; i-- > derivation->counted;) {
        const struct derivation_step *step = &derivation->steps[i];
        int instructions = instructions_on(graph, step->number);
        potentials[step->source] = step->source == step->edge.from
                                       ? potentials[step->edge.to] + instructions
                                       : potentials[step->edge.from] - instructions;
    }

    if (fragment->host) {
        weights[fragment->first_counter] = (int16_t)potentials[(size_t)2 * fragment->host_block];
        return;
    }
    for (size_t i = 0; i < derivation->counted; i++) {
        const struct derivation_step *step = &derivation->steps[i];
        weights[graph->first_counter + step->source] =
            (int16_t)(instructions_on(graph, step->number) + potentials[step->edge.to] -
                      potentials[step->edge.from]);
    }
}
