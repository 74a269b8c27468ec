#include "graph.h"

#include <string.h>

void graph_begin(struct graph *graph, struct entry entry)
{
    graph->entry = entry;
    graph->is_hot = graph->is_recorded = graph->can_change = false;
    graph->instruction_count = graph->block_count = graph->size = graph->counter_count = 0;
    graph->layouts = 0;
    graph->expected_increments = 0;
    graph->expected_instructions = 1;
}

void graph_begin_stub(struct graph *graph, struct entry entry)
{
    graph_begin(graph, entry);
    graph_begin_block(graph, entry.address & ~PAST_HOOK, 0);
}

struct block_plan *graph_begin_block(struct graph *graph, program_address address, uint16_t origin)
{
    /* A spare byte lets a translation entry tell one block's end from the next one's start. */
    if (graph->block_count > 0)
        NEXT_IN(graph->bytes, graph->size) = 0;
    NEXT_IN(graph->blocks, graph->block_count) = (struct block){
        address,           .origin = origin, .at = (uint16_t)graph->size,
        .onward = OUTSIDE, .taken = OUTSIDE, .counters = {NO_EDGE, NO_EDGE, NO_EDGE, NO_EDGE}};
    struct block_plan *plan = &graph->plans[graph->block_count - 1];
    *plan = (struct block_plan){.first_instruction = (uint16_t)graph->instruction_count,
                                .loop_head = OUTSIDE};
    return plan;
}

void graph_add(struct graph *graph, const struct instruction_form *const *forms, size_t count,
               const uint8_t *bytes)
{
    uint8_t index = (uint8_t)(graph->block_count - 1);
    struct block *block = &graph->blocks[index];
    g_assert(count > 0 && graph->instruction_count + count <= MOST_INSTRUCTIONS);
    struct ir_instruction *added = &graph->instructions[graph->instruction_count];
    size_t at = graph->size;
    for (size_t i = 0; i < count; at += forms[i++]->length)
        added[i] = (struct ir_instruction){forms[i], (uint16_t)at, index, INCREMENT_NONE};
    g_assert(at <= MOST_BYTES && at - block->at <= UINT8_MAX);
    memcpy(graph->bytes + graph->size, bytes, at - graph->size);
    graph->size = at;
    graph->instruction_count += count;
    block->size = (uint8_t)(at - block->at);
    block->instructions += count;

    const struct instruction_form *last = forms[count - 1];
    block->calls = is_call(last->flow);
    if (last->repeats)
        block->ending = ENDS_REPEATING;
    else if (last->flow == FLOW_CONDITIONAL || last->flow == FLOW_LOOP)
        block->ending = ENDS_BRANCHING;
}

struct block_plan *graph_copy_block(struct graph *graph, const struct block *block,
                                    const uint8_t *all_bytes)
{
    struct block_plan *plan = graph_begin_block(graph, block->address, block->origin);
    const uint8_t *bytes = all_bytes + block->at;
    const struct instruction_form *forms[UINT8_MAX];
    for (size_t i = 0, at = 0; i < block->instructions; at += forms[i++]->length)
        forms[i] = decode(bytes + at, block->size - at);
    graph_add(graph, forms, block->instructions, bytes);
    return plan;
}

program_address graph_destination(const struct graph *graph, size_t block, enum way way)
{
    const struct ir_instruction *last = graph_last_instruction(graph, block);
    enum flow flow = last->form->flow;
    bool calls = graph->blocks[block].calls;
    if (is_indirect(flow) && !calls)
        return way == WAY_ONWARD ? graph->plans[block].guess : 0;
    return way == WAY_TAKEN || flow == FLOW_JUMP || (flow == FLOW_CALL && !calls)
               ? instruction_target(graph, last)
               : instruction_end(graph, last);
}
