/* Decides which branches stay inside the graph. */
#include "graph.h"

enum { WORD_BITS = 64, SET_WORDS = (MOST_BLOCKS + WORD_BITS - 1) / WORD_BITS };
/* A loop is aligned if it turns this often each time, since the padding runs once. */
enum { TURNS_WORTH_ALIGNING = 8 };

/* By the low bits of their addresses. What earlier graphs have left there fails the comparison. */
static uint8_t block_numbers[UINT16_MAX + 1];

static uint8_t successor(const struct graph *graph, size_t from, enum way way)
{
    const struct path *path = &graph->path;
    program_address address = graph_destination(graph, from, way);
    if (address == 0)
        return OUTSIDE;
    if (from + 1 < path->block_count && path->blocks[from + 1].address == address)
        return (uint8_t)(from + 1);
    uint8_t to = block_numbers[(uint16_t)address];
    bool is_behind_hook = to == 0 && (path->entry.address & PAST_HOOK);
    return to < path->block_count && path->blocks[to].address == address && !is_behind_hook
               ? to
               : OUTSIDE;
}

void graph_connect(struct graph *graph)
{
    const struct path *path = &graph->path;
    for (size_t i = path->block_count; i-- > 0;)
        block_numbers[(uint16_t)path->blocks[i].address] = (uint8_t)i;
    for (size_t i = 0; i < path->block_count; i++)
        graph->nodes[i] = (struct node){
            .onward = successor(graph, i, WAY_ONWARD),
            .taken = is_conditional(&path->blocks[i]) ? successor(graph, i, WAY_TAKEN) : OUTSIDE};
}

struct block_set {
    uint64_t words[SET_WORDS];
};

static bool has(const struct block_set *set, size_t block)
{
    return set->words[block / WORD_BITS] >> block % WORD_BITS & 1;
}

static void unite(struct block_set *set, const struct block_set *other)
{
    for (size_t i = 0; i < SET_WORDS; i++)
        set->words[i] |= other->words[i];
}

/* What each block reaches by forward edges, itself included. */
static void find_reach(const struct graph *graph, struct block_set *reach)
{
    for (size_t i = graph->path.block_count; i-- > 0;) {
        const struct node *node = &graph->nodes[i];
        reach[i] = (struct block_set){0};
        reach[i].words[i / WORD_BITS] = UINT64_C(1) << i % WORD_BITS;
        if (node->onward > i && node->onward != OUTSIDE && !graph->path.blocks[i].calls)
            unite(&reach[i], &reach[node->onward]);
        if (node->taken > i && node->taken != OUTSIDE)
            unite(&reach[i], &reach[node->taken]);
    }
}

static void keep_or_cut(struct graph *graph, struct block_set *reach, size_t from, uint8_t *to,
                        enum way way)
{
    if (*to > from)
        return;
    if (!has(&reach[*to], from)) {
        for (size_t i = 0; i < graph->path.block_count; i++)
            if (has(&reach[i], from))
                unite(&reach[i], &reach[*to]);
        return;
    }
    struct block_plan *head = &graph->plans[*to];
    uint64_t turns = graph->plans[from].expected.ways[way];
    uint64_t runs = head->expected.ways[WAY_THROUGH];
    head->wants_entrance = true;
    head->expected.ways[WAY_IN] += turns;
    head->aligned |= turns > runs - runs / TURNS_WORTH_ALIGNING;
    *to = OUTSIDE;
}

/* The way that is not the next block jumps; if neither is, the likelier one does. */
static bool should_invert(const struct graph *graph, size_t block)
{
    const struct node *node = &graph->nodes[block];
    const uint64_t *expected = graph->plans[block].expected.ways;
    bool has_next = block + 1 < graph->path.block_count;
    if (graph_last_step(graph, block)->form->flow != FLOW_CONDITIONAL ||
        (has_next && node->onward == block + 1))
        return false;
    return (has_next && node->taken == block + 1) || expected[WAY_ONWARD] > expected[WAY_TAKEN];
}

void graph_cut_loops(struct graph *graph)
{
    struct block_set reach[MOST_BLOCKS];
    find_reach(graph, reach);
    for (size_t i = 0; i < graph->path.block_count; i++) {
        const struct block *block = &graph->path.blocks[i];
        struct node *node = &graph->nodes[i];
        if (!block->calls)
            keep_or_cut(graph, reach, i, &node->onward,
                        is_conditional(block) ? WAY_ONWARD : WAY_THROUGH);
        keep_or_cut(graph, reach, i, &node->taken, WAY_TAKEN);
        graph->plans[i].inverted = should_invert(graph, i);
    }
}
