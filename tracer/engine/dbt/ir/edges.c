/* Decides which branches stay inside the graph. */
#include "graph.h"

enum { WORD_BITS = 64, SET_WORDS = (MOST_BLOCKS + WORD_BITS - 1) / WORD_BITS };
/* A loop is aligned if it turns this often each time, since the padding runs once. */
enum { TURNS_WORTH_ALIGNING = 8 };

/* Block numbers by the low bits of their addresses. What earlier graphs have left there fails the
 * comparison. */
static uint8_t block_numbers[UINT16_MAX + 1];

static uint8_t successor(const struct graph *graph, size_t from, enum way way)
{
    program_address address = graph_destination(graph, from, way);
    if (address == 0)
        return OUTSIDE;
    uint8_t to = block_numbers[(uint16_t)address];
    bool is_behind_hook = to == 0 && (graph->entry.address & PAST_HOOK);
    return to < graph->block_count && graph->blocks[to].address == address && !is_behind_hook
               ? to
               : OUTSIDE;
}

void graph_connect(struct graph *graph)
{
    for (size_t i = 0; i < graph->block_count; i++)
        block_numbers[(uint16_t)graph->blocks[i].address] = (uint8_t)i;
    for (size_t i = 0; i < graph->block_count; i++) {
        graph->blocks[i].onward = successor(graph, i, WAY_ONWARD);
        if (is_conditional(&graph->blocks[i]))
            graph->blocks[i].taken = successor(graph, i, WAY_TAKEN);
    }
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
    for (size_t i = graph->block_count; i-- > 0;) {
        const struct block *block = &graph->blocks[i];
        reach[i] = (struct block_set){0};
        reach[i].words[i / WORD_BITS] = UINT64_C(1) << i % WORD_BITS;
        if (block->onward > i && block->onward != OUTSIDE && !block->calls)
            unite(&reach[i], &reach[block->onward]);
        if (block->taken > i && block->taken != OUTSIDE)
            unite(&reach[i], &reach[block->taken]);
    }
}

static void cut(struct graph *graph, size_t from, enum way way)
{
    uint8_t *to = graph_successor(graph, from, way);
    if (!graph->blocks[*to].is_clone) {
        struct block_plan *head = &graph->plans[*to];
        uint64_t turns = graph_flow(graph, from, way), runs = graph_runs(graph, *to);
        head->wants_entry_point = true;
        head->entry_kinds |= 1 << ENTRY_BY_JUMP;
        head->expected.ways[WAY_IN] += turns;
        head->turns += turns;
        head->aligned |= turns > runs - runs / TURNS_WORTH_ALIGNING;
        graph->plans[from].loop_head = *to;
        graph->plans[from].loop_way = way;
    }
    *to = OUTSIDE;
}

static void keep_or_cut(struct graph *graph, struct block_set *reach, size_t from, enum way way)
{
    size_t to = *graph_successor(graph, from, way);
    if (to > from || graph->blocks[from].calls)
        return;
    if (has(&reach[to], from)) {
        cut(graph, from, way);
        return;
    }
    for (size_t i = 0; i < graph->block_count; i++)
        if (has(&reach[i], from))
            unite(&reach[i], &reach[to]);
}

/* The edges from clones are tried first, so that it is the program's own loop edges that
 * are cut. */
void graph_cut_loops(struct graph *graph)
{
    struct block_set reach[MOST_BLOCKS];
    find_reach(graph, reach);
    for (int clones = 1; clones >= 0; clones--) {
        for (size_t i = 0; i < graph->block_count; i++) {
            if (graph->blocks[i].is_clone != clones)
                continue;
            keep_or_cut(graph, reach, i, WAY_ONWARD);
            keep_or_cut(graph, reach, i, WAY_TAKEN);
        }
    }
}
