/* Counter placement after Knuth, and Ball and Larus: only the edges that a spanning tree of the
 * costliest ones leaves out get counters. With one vertex for all that is outside, each execution
 * is a cycle, so that as much flows out of a vertex as flows in, and derive.c can work out the
 * rest. */
#include "passes.h"

/* Roughly in proportion both to time and to size. */
static const unsigned increment_costs[] = {
    [INCREMENT_OVER_FLAGS] = 2, [INCREMENT_IN_BRANCH] = 3, [INCREMENT_WITH_SPILL] = 4};
enum { DETOUR_COST = 4, SIDE_ENTRY_COST = 12, RARE_FRACTION = 8 };
enum { RANKS = 160, END_OF_RANK = UINT16_MAX };

struct tree {
    struct graph *graph;
    /* Edges are numbered by block and way, and listed by the rank of their cost. */
    uint16_t first_of_rank[RANKS], next_of_rank[MOST_BLOCKS * WAY_COUNT];
    uint64_t used_ranks[(RANKS + 63) / 64];
    uint16_t parents[VERTEX_COUNT];
    struct ir_instruction *places[MOST_BLOCKS]; /* where each block would increment its counter */
};

/* A fault would show the program the flags that a counter has changed. */
static bool safely_overwrites_flags(const struct instruction_form *form)
{
    return form->overwrites_flags && !form->traits.loads && !form->traits.stores;
}

static bool are_flags_dead_in(const struct graph *graph, size_t block)
{
    return block != OUTSIDE && graph->blocks[block].flags_dead;
}

/* Goes back through a block whose later successors are done. A fault can show flags that are dead,
 * so only hot code takes that liberty. */
static struct ir_instruction *place_in_block(struct graph *graph, size_t index)
{
    struct block *block = &graph->blocks[index];
    struct ir_instruction *first = &graph->instructions[graph->plans[index].first_instruction];
    struct ir_instruction *last = first + block->instructions - 1, *overwriting = NULL;
    bool is_hot = graph->is_hot;
    bool dead = !block->calls && !is_indirect(last->form->flow) &&
                are_flags_dead_in(graph, block->onward) &&
                (!is_conditional(block) || are_flags_dead_in(graph, block->taken));
    for (struct ir_instruction *instruction = last + 1; instruction-- > first;) {
        dead = instruction->form->overwrites_flags ||
               (dead && !instruction->form->reads_flags && !instruction->form->may_fault);
        if (is_hot ? instruction->form->overwrites_flags
                   : safely_overwrites_flags(instruction->form))
            overwriting = instruction;
    }
    /* A debugger sees the flags where the instruction budget runs out. */
    block->flags_dead = dead && is_hot && !graph->plans[index].charge;
    bool spills_rcx = is_indirect(last->form->flow) || last->form->flow == FLOW_SYSCALL;
    struct ir_instruction *place = overwriting ? overwriting : spills_rcx ? last : first;
    place->increment = overwriting || block->flags_dead ? INCREMENT_OVER_FLAGS
                       : spills_rcx                     ? INCREMENT_IN_BRANCH
                                                        : INCREMENT_WITH_SPILL;
    return place;
}

enum increment graph_increment(const struct graph *graph, size_t block, enum way way)
{
    const struct block *from = &graph->blocks[block];
    if (!is_conditional(from))
        return INCREMENT_IN_BRANCH;
    return are_flags_dead_in(graph, block_successor(from, way)) ? INCREMENT_OVER_FLAGS
                                                                : INCREMENT_WITH_SPILL;
}

/* The way that is not the next block; if neither is, the likelier one. */
enum way graph_jumping_way(const struct graph *graph, size_t block)
{
    const struct block *from = &graph->blocks[block];
    size_t next = block + 1 < graph->block_count ? block + 1 : SIZE_MAX;
    if (graph_last_instruction(graph, block)->form->flow != FLOW_CONDITIONAL ||
        from->onward == next)
        return WAY_TAKEN;
    return from->taken == next ||
                   graph_flow(graph, block, WAY_ONWARD) > graph_flow(graph, block, WAY_TAKEN)
               ? WAY_ONWARD
               : WAY_TAKEN;
}

bool graph_jumps_rarely(const struct graph *graph, size_t block)
{
    return graph_flow(graph, block, graph_jumping_way(graph, block)) <
           graph_runs(graph, block) / RARE_FRACTION;
}

/* Four ranks to each doubling. */
static unsigned rank_of(uint64_t cost)
{
    unsigned top = 63 - __builtin_clzll(cost | 4);
    return MIN(4 * (top - 2) + (unsigned)(cost >> (top - 2)), RANKS - 2);
}

static void add_ranked(struct tree *tree, size_t block, enum way way, unsigned rank)
{
    size_t number = block * WAY_COUNT + way;
    uint64_t *used = &tree->used_ranks[rank / 64], bit = UINT64_C(1) << rank % 64;
    tree->next_of_rank[number] = *used & bit ? tree->first_of_rank[rank] : END_OF_RANK;
    *used |= bit;
    tree->first_of_rank[rank] = (uint16_t)number;
}

static void add_edge(struct tree *tree, size_t block, enum way way, unsigned cost)
{
    add_ranked(tree, block, way,
               rank_of((tree->graph->plans[block].expected.ways[way] + 1) * cost));
}

static void add_way(struct tree *tree, size_t block, enum way way)
{
    add_edge(tree, block, way,
             increment_costs[graph_increment(tree->graph, block, way)] +
                 (graph_jumping_way(tree->graph, block) == way ? DETOUR_COST : 0));
}

/* A wrong guess is always counted, which recovery relies on. */
static void add_edges(struct tree *tree, size_t index)
{
    struct graph *graph = tree->graph;
    const struct block *block = &graph->blocks[index];
    const struct block_plan *plan = &graph->plans[index];
    add_edge(tree, index, WAY_THROUGH, increment_costs[tree->places[index]->increment]);
    if (forks(block) || (block->calls && block->onward != OUTSIDE))
        add_way(tree, index, WAY_ONWARD);
    if (is_conditional(block))
        add_way(tree, index, WAY_TAKEN);
    if (index == 0 || (plan->wants_entry_point && !graph->is_hot))
        add_ranked(tree, index, WAY_IN, RANKS - 1);
    else if (plan->wants_entry_point)
        add_edge(tree, index, WAY_IN, SIDE_ENTRY_COST);
}

static uint16_t root_of(struct tree *tree, uint16_t vertex)
{
    while (tree->parents[vertex] != vertex)
        vertex = tree->parents[vertex] = tree->parents[tree->parents[vertex]];
    return vertex;
}

/* An entry point that would need a counter is left to a side entry. */
static void offer(struct tree *tree, size_t block, enum way way)
{
    struct graph *graph = tree->graph;
    uint16_t *counter = &graph->blocks[block].counters[way];
    struct edge edge = edge_of(graph->blocks, block, way);
    uint16_t from = root_of(tree, edge.from), to = root_of(tree, edge.to);
    if (from != to) {
        tree->parents[MIN(from, to)] = MAX(from, to);
        *counter = DERIVED;
    } else {
        *counter = way == WAY_IN ? NO_EDGE : 0;
        graph->expected_increments += (double)graph->plans[block].expected.ways[way];
    }
}

/* Leaves no rank in use. */
static void offer_costliest_first(struct tree *tree)
{
    for (size_t word = G_N_ELEMENTS(tree->used_ranks); word-- > 0;) {
        while (tree->used_ranks[word]) {
            unsigned top = 63 - __builtin_clzll(tree->used_ranks[word]);
            tree->used_ranks[word] ^= UINT64_C(1) << top;
            for (size_t edge = tree->first_of_rank[64 * word + top]; edge != END_OF_RANK;
                 edge = tree->next_of_rank[edge])
                offer(tree, edge / WAY_COUNT, edge % WAY_COUNT);
        }
    }
}

/* In the order of the code, so that an execution touches few cache lines. */
static void number_counters(struct tree *tree)
{
    struct graph *graph = tree->graph;
    for (size_t i = 0; i < graph->block_count; i++) {
        uint16_t *counters = graph->blocks[i].counters;
        graph->expected_instructions +=
            (double)graph_runs(graph, i) * graph->blocks[i].instructions;
        if (counters[WAY_THROUGH] == DERIVED)
            tree->places[i]->increment = INCREMENT_NONE;
        for (enum way way = 0; way < WAY_COUNT; way++)
            if (counters[way] == 0)
                counters[way] = (uint16_t)graph->counter_count++;
        if (graph->blocks[i].ending == ENDS_GUESSING)
            counters[WAY_TAKEN] = (uint16_t)graph->counter_count++;
        if (graph->blocks[i].ending == ENDS_REPEATING)
            graph->blocks[i].iterations = (uint16_t)graph->counter_count++;
    }
}

void graph_place_counters(struct graph *graph)
{
    static struct tree tree;
    size_t blocks = graph->block_count;
    tree.graph = graph;
    for (size_t vertex = 0; vertex < 2 * blocks; vertex++)
        tree.parents[vertex] = (uint16_t)vertex;
    tree.parents[OUTER_VERTEX] = OUTER_VERTEX;
    for (size_t i = blocks; i-- > 0;)
        tree.places[i] = place_in_block(graph, i);
    for (size_t i = 0; i < blocks; i++)
        add_edges(&tree, i);
    offer_costliest_first(&tree);
    number_counters(&tree);
}
