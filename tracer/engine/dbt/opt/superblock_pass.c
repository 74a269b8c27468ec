/* Divides a graph into superblocks (Hwu and others): blocks that fall into each other, and are
 * entered only at the first. Within one, the way that an execution has come is known, and so are
 * the places of its records.
 *
 * A branch from elsewhere into the middle of one finds no entry point, and gets a copy of its own.
 * That is tail duplication, done only when the branch is taken. */
#include "passes.h"

#include <string.h>

/* How often the block before falls into this one. False if it cannot, or can jump there too. */
static bool falls_into(const struct graph *graph, size_t block, uint64_t *flow)
{
    const struct block *before = &graph->blocks[block - 1];
    *flow = graph_flow(graph, block - 1, before->onward == block ? WAY_ONWARD : WAY_TAKEN);
    /* The copy of a `loop` cannot be turned round. */
    if (graph_last_instruction(graph, block - 1)->form->flow == FLOW_LOOP && before->taken == block)
        return false;
    return !before->calls && (before->onward == block) != (before->taken == block);
}

static void cut_side_entrances(struct graph *graph)
{
    for (size_t i = 0; i < graph->block_count; i++) {
        graph->plans[i].wants_entry_point &= !graph->blocks[i].continues;
        for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
            uint8_t *to = graph_successor(graph, i, way);
            if (*to != OUTSIDE && *to != i + 1 && graph->blocks[*to].continues)
                *to = OUTSIDE;
        }
    }
}

/* Whether a block was parted from the one before only for branches that no longer lead there. */
static bool can_coalesce(const struct graph *graph, size_t before, const struct block *block)
{
    const struct block *first = &graph->blocks[before];
    return block->continues && first->ending == ENDS_PLAINLY && first->origin == block->origin &&
           graph_last_instruction(graph, before)->form->flow == FLOW_NEXT &&
           first->size + block->size <= UINT8_MAX;
}

/* Makes `first` end as `second` does. */
static void coalesce(struct graph *graph, size_t first, size_t second)
{
    struct block head = graph->blocks[first], *block = &graph->blocks[first];
    struct block_plan *plan = &graph->plans[first];
    *block = graph->blocks[second];
    block->address = head.address;
    block->at = head.at;
    block->size += head.size;
    block->instructions += head.instructions;
    block->is_clone = head.is_clone;
    block->continues = head.continues;
    plan->guess = graph->plans[second].guess;
    for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++)
        plan->expected.ways[way] = graph->plans[second].expected.ways[way];
}

/* Each block costs a record. The spare byte between two that become one goes too. */
static void coalesce_blocks(struct graph *graph)
{
    uint8_t places[MOST_BLOCKS + 1] = {[OUTSIDE] = OUTSIDE};
    size_t last = 0;
    for (size_t i = 1; i < graph->block_count; i++) {
        struct block *block = &graph->blocks[i];
        bool coalesces = can_coalesce(graph, last, block);
        last += !coalesces;
        places[i] = (uint8_t)last;
        memmove(graph->bytes + block->at - (i - last), graph->bytes + block->at, block->size);
        block->at -= i - last;
        struct ir_instruction *instructions =
            &graph->instructions[graph->plans[i].first_instruction];
        for (size_t each = 0; each < block->instructions; each++) {
            instructions[each].at -= i - last;
            instructions[each].block = (uint8_t)last;
        }
        if (coalesces) {
            coalesce(graph, last, i);
        } else {
            graph->blocks[last] = *block;
            graph->plans[last] = graph->plans[i];
        }
    }
    graph->size -= graph->block_count - 1 - last;
    graph->block_count = last + 1;
    for (struct block *block = graph->blocks; block <= graph->blocks + last; block++) {
        block->onward = places[block->onward];
        block->taken = places[block->taken];
    }
}

void graph_form_superblocks(struct graph *graph)
{
    uint16_t predecessors[MOST_BLOCKS + 1] = {0};
    for (size_t i = 0; i < graph->block_count; i++) {
        predecessors[i] += graph->plans[i].wants_entry_point;
        predecessors[graph->blocks[i].onward]++;
        predecessors[graph->blocks[i].taken]++;
    }
    size_t length = graph->blocks[0].instructions;
    for (size_t i = 1; i < graph->block_count; i++) {
        struct block *block = &graph->blocks[i];
        uint64_t flow = 0;
        block->continues = falls_into(graph, i, &flow) &&
                           length + block->instructions <= MOST_SUPERBLOCK_INSTRUCTIONS &&
                           (predecessors[i] == 1 || flow > graph_runs(graph, i) / 2);
        length = (block->continues ? length : 0) + block->instructions;
    }
    cut_side_entrances(graph);
    coalesce_blocks(graph);
}
