/* Writes a block's instructions, with what the passes have put between them. */
#include "dbt/ir/decoding.h"
#include "emit.h"

/* Leaves if an instruction since the last such check has left the open call's frame. */
static void emit_pending_frame_check(struct emitter *emitter)
{
    if (emitter->rsp_may_have_risen && variant_has_frame(emitter->graph->entry.variant))
        emit_frame_check(emitter, emitter->graph->entry.variant, 0);
}

static bool may_end_turn(const struct emitter *emitter, const struct instruction_form *form)
{
    return form->query == QUERY_PAUSE && emitter->cache->mode.budget;
}

static void emit_before_instruction(struct emitter *emitter,
                                    const struct ir_instruction *instruction)
{
    const struct instruction_form *form = instruction->form;
    uint16_t needed = form->gprs_used & LOOKUP_REGISTERS;
    bool inserts = instruction == emitter->unchecked || instruction->increment ||
                   (emitter->state.spilled & needed) || form->flow != FLOW_NEXT ||
                   form->pops_flags || form->repeats || may_end_turn(emitter, form);
    if (inserts && emitter->state.verbatim)
        emit_position(emitter, instruction->at);
    if (instruction == emitter->unchecked)
        emitter->unchecked = emit_code_check(emitter, instruction);
    if (form->flow != FLOW_NEXT && form->flow != FLOW_RETURN)
        emit_pending_frame_check(emitter);
    if (emitter->graph->is_recorded)
        record_instruction(emitter, instruction);
    if (instruction->increment == INCREMENT_WITH_SPILL)
        emit_count(emitter, instruction->block, instruction->increment);
    emit_restore_all(emitter, needed & ~form->gprs_overwritten);
    if (instruction->increment == INCREMENT_OVER_FLAGS)
        emit_count(emitter, instruction->block, instruction->increment);
}

static void emit_falling_through(struct emitter *emitter, const struct ir_instruction *instruction)
{
    const struct instruction_form *form = instruction->form;
    if (form->pops_flags)
        emit_trap_flag_check(emitter);
    if (may_end_turn(emitter, form))
        emit_pause_check(emitter);
    if (form->flow == FLOW_SYSCALL)
        emit_syscall(emitter, instruction);
    else if (form->repeats && variant_outer(emitter->graph->entry.variant) != VARIANT_IDLE)
        emit_repeated(emitter, instruction);
    else if (may_switch_stacks(emitter->cache, form))
        emit_rsp_load(emitter, instruction);
    else
        emit_instruction(emitter, instruction);
    emitter->rsp_may_have_risen |= form->may_raise_rsp;
}

/* Copies at once the instructions from `first` on that need nothing done to them or between them,
 * and returns the next. Most are like that. */
static const struct ir_instruction *emit_plain_run(struct emitter *emitter,
                                                   const struct ir_instruction *first,
                                                   const struct ir_instruction *last)
{
    if (emitter->graph->is_recorded || emitter->graph->can_change)
        return first;
    uint16_t spilled = emitter->state.spilled;
    bool may_raise_rsp = false;
    const struct ir_instruction *end = first;
    for (; end <= last && end->form->is_plain && !end->form->rip_relative && !end->increment &&
           !(end->form->gprs_used & spilled);
         end++)
        may_raise_rsp |= end->form->may_raise_rsp;
    if (end > first)
        emit_unchanged(emitter, first, end - 1);
    emitter->rsp_may_have_risen |= may_raise_rsp;
    return end;
}

void emit_block_body(struct emitter *emitter, size_t block)
{
    const struct graph *graph = emitter->graph;
    const struct ir_instruction *instruction = graph_first_instruction(graph, block),
                                *last = graph_last_instruction(graph, block);
    emitter->unchecked = graph->can_change ? instruction : NULL;
    emitter->rsp_may_have_risen = false;
    emit_charge(emitter, graph->plans[block].charge);
    for (; (instruction = emit_plain_run(emitter, instruction, last)) <= last; instruction++) {
        emit_before_instruction(emitter, instruction);
        if (instruction->form->flow != FLOW_NEXT && instruction->form->flow != FLOW_SYSCALL)
            return;
        emit_falling_through(emitter, instruction);
    }
    emit_position(emitter, last->at + last->form->length);
    emit_pending_frame_check(emitter);
    if (graph->is_recorded)
        record_end_of_block(emitter);
}
