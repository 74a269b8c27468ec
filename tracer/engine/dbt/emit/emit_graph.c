/* Writes a graph's blocks and the branches between them. Until an edge's counter is incremented,
 * the branch before it has not happened. */
#include "dbt/opt/passes.h"
#include "emit.h"

struct inner_jump {
    uint8_t *skip;
    uint8_t block;
};

struct writer {
    struct emitter *emitter;
    struct graph *graph;
    size_t detours_done; /* among the emitter's side exits */
    size_t jump_count;
    bool settled[MOST_BLOCKS]; /* which registers it starts with spilled */
    struct inner_jump jumps[2 * MOST_BLOCKS];
};

static bool has_counter(const struct graph *graph, size_t block, enum way way)
{
    return graph->blocks[block].counters[way] < DERIVED;
}

static struct entry exit_entry(const struct graph *graph, size_t block, enum way way)
{
    return (struct entry){graph_destination(graph, block, way), graph->entry.variant};
}

static struct translation_entry state_at_start(const struct block *block)
{
    return (struct translation_entry){
        .at = block->at, .spilled = block_spilled(block), .recording = block->continues};
}

static void add_jump(struct writer *writer, uint8_t *skip, uint8_t block)
{
    NEXT_IN(writer->jumps, writer->jump_count) = (struct inner_jump){skip, block};
}

static void settle(struct writer *writer, size_t block, uint16_t spilled)
{
    writer->settled[block] = true;
    writer->graph->blocks[block].spills_rcx = spilled >> GPR_RCX & 1;
    writer->graph->blocks[block].spills_r11 = spilled >> GPR_R11 & 1;
}

static uint16_t usual_spills(const struct graph *graph, size_t block)
{
    return graph->plans[block].keeps_r11 ? 0 : LINK_REGISTERS;
}

static bool loops_with_r11(const struct graph *graph, size_t block, enum way way)
{
    const struct block_plan *plan = &graph->plans[block];
    if (plan->loop_head == OUTSIDE || plan->loop_way != way ||
        !graph->plans[plan->loop_head].keeps_r11)
        return false;
    const struct block *head = &graph->blocks[plan->loop_head];
    return head->counters[WAY_IN] == DERIVED && !block_spilled(head);
}

/* The registers that must be spilled at the end of a way. They stay as they are for as long as most
 * executions come the same way, since the next lookup often needs them before the program does. */
static uint16_t spilled_behind(struct writer *writer, size_t block, enum way way, uint16_t spilled)
{
    const struct graph *graph = writer->graph;
    uint8_t to = block_successor(&graph->blocks[block], way);
    if (to == OUTSIDE)
        return loops_with_r11(graph, block, way) ? 0 : LINK_REGISTERS;
    if (!writer->settled[to])
        settle(writer, to,
               graph_flow(graph, block, way) > graph_runs(graph, to) / 2 ? spilled
                                                                         : usual_spills(graph, to));
    return block_spilled(&graph->blocks[to]);
}

/* True if it falls into the next block, which it does only if it `may_fall`. */
static bool emit_way(struct writer *writer, size_t block, enum way way, bool may_fall)
{
    struct emitter *emitter = writer->emitter;
    const struct graph *graph = writer->graph;
    uint8_t to = block_successor(&graph->blocks[block], way);
    if (has_counter(graph, block, way))
        emit_increment(emitter, graph->blocks[block].counters[way],
                       graph_increment(graph, block, way));
    uint16_t spilled = emitter->state.spilled;
    if (graph_last_instruction(graph, block)->form->flow == FLOW_LOOP)
        spilled &= ~(1U << GPR_RCX);
    emitter->state = to == OUTSIDE ? (struct translation_entry){.pc_kind = AT_EXIT,
                                                                .at = emitter->draft.exit_count}
                                   : state_at_start(&graph->blocks[to]);
    emitter->state.spilled = spilled;
    emit_after_increment(emitter);
    emit_spill_only(emitter, spilled_behind(writer, block, way, spilled));
    if (to == OUTSIDE)
        emit_leave_as_spilled(emitter, exit_entry(graph, block, way));
    else if (may_fall && to == block + 1)
        return true;
    else
        add_jump(writer, asm_skip_far(&emitter->code), to);
    return false;
}

static bool emit_fork(struct writer *writer, const struct ir_instruction *instruction)
{
    struct emitter *emitter = writer->emitter;
    const struct graph *graph = writer->graph;
    enum way away = graph_jumping_way(graph, instruction->block);
    unsigned condition = instruction->form->condition ^ (away == WAY_ONWARD);
    uint8_t to = block_successor(&graph->blocks[instruction->block], away);
    uint16_t wanted = spilled_behind(writer, instruction->block, away, emitter->state.spilled);
    if (!graph_jumps_rarely(graph, instruction->block))
        emit_spill_only(emitter, wanted);
    if (has_counter(graph, instruction->block, away) || emitter->state.spilled != wanted ||
        record_is_owed(emitter))
        emitter_add_side_exit(emitter, instruction, asm_skip_far_if(&emitter->code, condition));
    else if (to == OUTSIDE)
        emit_leave_if(emitter, condition, exit_entry(graph, instruction->block, away));
    else
        add_jump(writer, asm_skip_far_if(&emitter->code, condition), to);
    return emit_way(writer, instruction->block, away == WAY_TAKEN ? WAY_ONWARD : WAY_TAKEN, true);
}

/* `loop` has only a short form, and can be undone only if rcx is saved. */
static bool emit_loop_fork(struct writer *writer, const struct ir_instruction *instruction)
{
    struct emitter *emitter = writer->emitter;
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    struct translation_entry before = emitter->state;
    asm_bytes(code, instruction_bytes(emitter->graph, instruction), instruction->form->length);
    uint8_t *taken = code->next;
    uint8_t *not_taken = asm_skip(code);
    asm_land(code, taken);
    emit_way(writer, instruction->block, WAY_TAKEN, false);
    asm_land(code, not_taken);
    emitter->state = before;
    emit_translation_entry(emitter);
    return emit_way(writer, instruction->block, WAY_ONWARD, true);
}

/* True if it falls into the next block. */
static bool emit_branch(struct writer *writer, const struct ir_instruction *instruction)
{
    struct emitter *emitter = writer->emitter;
    struct block *block = &emitter->graph->blocks[instruction->block];
    switch (instruction->form->flow) {
    case FLOW_CONDITIONAL:
        return emit_fork(writer, instruction);
    case FLOW_LOOP:
        return emit_loop_fork(writer, instruction);
    case FLOW_INDIRECT_JUMP:
    case FLOW_RETURN:
        if (block->ending != ENDS_GUESSING) {
            emit_indirect(emitter, instruction);
            return false;
        }
        emit_guess(emitter, instruction, writer->graph->plans[instruction->block].guess);
        break;
    case FLOW_CALL:
    case FLOW_INDIRECT_CALL:
        if (block->calls)
            block->return_check = emit_paired_call(emitter, instruction);
        else
            emit_push_return_address(emitter, instruction);
        break;
    default:
        break;
    }
    return emit_way(writer, instruction->block, WAY_ONWARD, true);
}

static bool is_next_of_previous(const struct graph *graph, size_t block)
{
    return block > 0 &&
           (graph->blocks[block - 1].onward == block || graph->blocks[block - 1].taken == block);
}

static uint16_t spills_at_entry(const struct graph *graph, size_t block)
{
    const struct block_plan *plan = &graph->plans[block];
    if (plan->entry_kinds == 1 << ENTRY_BY_LOOKUP && graph->is_hot &&
        !is_next_of_previous(graph, block))
        return LOOKUP_REGISTERS;
    return plan->turns > graph_runs(graph, block) / 2 && !has_prologue(plan)
               ? usual_spills(graph, block)
               : LINK_REGISTERS;
}

/* A prologue needs a place that nothing falls into, or else a side entry. */
static void emit_block_start(struct writer *writer, size_t index)
{
    struct emitter *emitter = writer->emitter;
    struct block *block = &emitter->graph->blocks[index];
    const struct block_plan *plan = &writer->graph->plans[index];
    struct entry entry = emitter->graph->entry;
    entry.address = index == 0 ? entry.address : block->address;
    struct entry_point *entry_point =
        block->counters[WAY_IN] == DERIVED ? emitter_add_entry_point(emitter, entry) : NULL;
    if (!writer->settled[index])
        settle(writer, index, usual_spills(writer->graph, index));
    if (entry_point && has_prologue(plan) && !is_next_of_previous(writer->graph, index))
        emit_prologue(emitter, entry_point, plan->entry_kinds, block->at, block_spilled(block));

    emitter->state = state_at_start(block);
    emit_translation_entry(emitter);
    if (plan->aligned)
        asm_nops(&emitter->code, -code_here(&emitter->code) % LOOP_ALIGNMENT);
    block->start = emitter_here(emitter);
    if (entry_point)
        emit_entry_body(emitter, entry_point);
}

/* The counters of branches that jump. */
static void emit_detours(struct writer *writer)
{
    struct emitter *emitter = writer->emitter;
    for (; writer->detours_done < emitter->side_exit_count; writer->detours_done++) {
        const struct side_exit *detour = &emitter->side_exits[writer->detours_done];
        size_t block = detour->instruction->block;
        emit_begin_side_exit(emitter, detour);
        bool is_guess = is_indirect(detour->instruction->form->flow);
        record_pay(emitter, is_guess ? GPR_RCX : GPR_R11); /* a guess has its target in r11 */
        if (is_guess)
            emit_wrong_guess(emitter, detour->instruction);
        else
            emit_way(writer, block, graph_jumping_way(writer->graph, block), false);
    }
}

void emit_graph(struct emitter *emitter)
{
    static struct writer writer;
    struct graph *graph = emitter->graph;
    size_t blocks = graph->block_count;
    writer.emitter = emitter;
    writer.graph = graph;
    writer.detours_done = writer.jump_count = 0;
    for (size_t i = 0; i < blocks; i++) {
        writer.settled[i] = false;
        if (graph->blocks[i].counters[WAY_IN] == DERIVED)
            settle(&writer, i, spills_at_entry(graph, i));
    }
    for (size_t i = 0; i < blocks; i++) {
        emit_block_start(&writer, i);
        emit_block_body(emitter, i);
        if (emit_branch(&writer, graph_last_instruction(graph, i)))
            continue;
        g_assert(i + 1 == blocks || !graph->blocks[i + 1].continues);
        /* Detours are rare, and stay out of the way of blocks that are known to run. */
        if (i + 1 == blocks || graph_runs(graph, i + 1) == 0)
            emit_detours(&writer);
    }
    for (size_t i = 0; i < writer.jump_count; i++)
        asm_aim_far(&emitter->code, writer.jumps[i].skip,
                    arena_address(emitter->arena, graph->blocks[writer.jumps[i].block].start));
}
