/* Derives every edge's count from those off the spanning tree (Knuth). As much flows out of a
 * vertex as flows in; that settles the edge to a leaf of the tree, which makes further leaves. */
#include "fragment.h"

#include <string.h>

struct vertex {
    uint64_t surplus; /* of the known edges: in less out */
    uint32_t open;    /* how many others there are */
    uint32_t ends;    /* the xor of their ends here */
};

/* An edge's end at a vertex: the edge's number, the vertex at its other end, and its direction. */
enum { END_OTHER_SHIFT = 16, END_LEAVES = 1 << 30 };

struct solver {
    const struct fragment *graph;
    struct traffic *traffic;
    struct vertex vertices[VERTEX_COUNT];
    size_t leaf_count;
    uint16_t leaves[VERTEX_COUNT], leaf_edges[VERTEX_COUNT]; /* in the order of their peeling */
};

static struct edge numbered_edge(const struct fragment *graph, size_t number)
{
    return edge_of(graph->blocks, number / WAY_COUNT, number % WAY_COUNT);
}

static void set_traffic(struct solver *solver, size_t number, uint64_t flow)
{
    solver->traffic[number / WAY_COUNT].ways[number % WAY_COUNT] = flow > INT64_MAX ? 0 : flow;
}

static inline void add_edge(struct solver *solver, size_t block, enum way way,
                            const uint64_t *counters)
{
    uint16_t counter = solver->graph->blocks[block].counters[way];
    uint32_t number = (uint32_t)block * WAY_COUNT + way;
    uint32_t is_open = counter == DERIVED;
    uint64_t flow = counter < DERIVED && counters ? counters[counter] : 0;
    struct edge edge = edge_of(solver->graph->blocks, block, way);
    struct vertex *from = &solver->vertices[edge.from], *to = &solver->vertices[edge.to];

    /* Which edges have counters is too irregular to branch on. */
    set_traffic(solver, number, flow);
    from->surplus -= flow;
    from->open += is_open;
    from->ends ^= -is_open & (number | (uint32_t)edge.to << END_OTHER_SHIFT | END_LEAVES);
    to->surplus += flow;
    to->open += is_open;
    to->ends ^= -is_open & (number | (uint32_t)edge.from << END_OTHER_SHIFT);
}

static void peel(struct solver *solver, size_t leaf)
{
    while (leaf != OUTER_VERTEX && solver->vertices[leaf].open == 1) {
        struct vertex *vertex = &solver->vertices[leaf];
        uint16_t number = (uint16_t)vertex->ends;
        uint32_t leaves = vertex->ends & END_LEAVES;
        size_t other = (vertex->ends ^ leaves) >> END_OTHER_SHIFT;
        set_traffic(solver, number, leaves ? vertex->surplus : -vertex->surplus);
        vertex->open = 0;
        solver->vertices[other].surplus += vertex->surplus;
        solver->vertices[other].open--;
        solver->vertices[other].ends ^=
            number | (uint32_t)leaf << END_OTHER_SHIFT | (leaves ^ END_LEAVES);
        solver->leaves[solver->leaf_count] = (uint16_t)leaf;
        solver->leaf_edges[solver->leaf_count++] = number;
        leaf = other;
    }
}

/* Settles the counted edges, to 0 if `counters` is NULL. There is only one solver. */
static struct solver *begin(const struct fragment *graph, const uint64_t *counters,
                            struct traffic *traffic)
{
    static struct solver solver;
    const uint64_t *own = counters ? counters + graph->first_counter : NULL;
    solver.graph = graph;
    solver.leaf_count = 0;
    solver.traffic = traffic;
    memset(solver.vertices, 0, sizeof *solver.vertices * 2 * graph->block_count);
    for (size_t block = 0; block < graph->block_count; block++) {
        add_edge(&solver, block, WAY_THROUGH, own);
        add_edge(&solver, block, WAY_ONWARD, own);
        add_edge(&solver, block, WAY_TAKEN, own);
        add_edge(&solver, block, WAY_IN, own);
    }
    return &solver;
}

static void peel_all(struct solver *solver)
{
    for (size_t vertex = 0; vertex < (size_t)2 * solver->graph->block_count; vertex++)
        peel(solver, vertex);
}

void fragment_derive(const struct fragment *graph, const uint64_t *counters, size_t stopped,
                     struct traffic *traffic)
{
    struct solver *solver = begin(graph, counters, traffic);
    for (const struct fragment *side_entry = graph->side_entry; side_entry;
         side_entry = side_entry->side_entry)
        if (side_entry->counter_count)
            solver->vertices[(size_t)2 * side_entry->host_block].surplus +=
                counters[side_entry->first_counter];
    solver->vertices[2 * stopped].surplus--;
    peel_all(solver);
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
    static struct traffic unread[MOST_BLOCKS];
    int potentials[VERTEX_COUNT] = {0};
    struct solver *solver = begin(graph, NULL, unread);
    peel_all(solver);
    for (size_t i = solver->leaf_count; i-- > 0;) {
        struct edge edge = numbered_edge(graph, solver->leaf_edges[i]);
        int instructions = instructions_on(graph, solver->leaf_edges[i]);
        potentials[solver->leaves[i]] = solver->leaves[i] == edge.from
                                            ? potentials[edge.to] + instructions
                                            : potentials[edge.from] - instructions;
    }
    if (fragment->host) {
        weights[fragment->first_counter] = (int16_t)potentials[(size_t)2 * fragment->host_block];
        return;
    }
    for (size_t number = 0; number < (size_t)graph->block_count * WAY_COUNT; number++) {
        uint16_t counter = graph->blocks[number / WAY_COUNT].counters[number % WAY_COUNT];
        struct edge edge = numbered_edge(graph, number);
        if (counter < DERIVED)
            weights[graph->first_counter + counter] =
                (int16_t)(instructions_on(graph, number) + potentials[edge.to] -
                          potentials[edge.from]);
    }
}
