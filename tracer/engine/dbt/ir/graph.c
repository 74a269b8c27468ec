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

void graph_add(struct graph *graph, const struct instruction_form *form, const uint8_t *bytes)
{
    struct block *block = &graph->blocks[graph->block_count - 1];
    NEXT_IN(graph->instructions, graph->instruction_count) = (struct ir_instruction){
        form, (uint16_t)graph->size, (uint8_t)(graph->block_count - 1), INCREMENT_NONE};
    g_assert(graph->size + form->length <= MOST_BYTES && block->size + form->length <= UINT8_MAX);
    memcpy(graph->bytes + graph->size, bytes, form->length);
    graph->size += form->length;
    block->size += form->length;
    block->instructions++;
    block->calls = is_call(form->flow);
    if (form->repeats)
        block->ending = ENDS_REPEATING;
    else if (form->flow == FLOW_CONDITIONAL || form->flow == FLOW_LOOP)
        block->ending = ENDS_BRANCHING;
}

struct block_plan *graph_copy_block(struct graph *graph, const struct block *block,
                                    const uint8_t *all_bytes)
{
    struct block_plan *plan = graph_begin_block(graph, block->address, block->origin);
    const uint8_t *bytes = all_bytes + block->at;
    for (size_t at = 0; at < block->size;) {
        const struct instruction_form *form = decode(bytes + at, block->size - at);
        graph_add(graph, form, bytes + at);
        at += form->length;
    }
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
