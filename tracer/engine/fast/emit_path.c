/* Goes along a path, and chooses the sequence for each of its instructions. */
#include "emit.h"
#include "record_pass.h"

static bool can_close_call(const struct instruction_form *form)
{
    return !form || (form->flow != FLOW_NEXT && form->flow != FLOW_RETURN);
}

static void emit_step(struct emitter *emitter, const struct path_step *step)
{
    const struct instruction_form *form = step->form;
    switch (form->flow) {
    case FLOW_JUMP:
        break;
    case FLOW_CALL:
        emit_push_return_address(emitter, step);
        break;
    case FLOW_CONDITIONAL:
        emit_conditional(emitter, step);
        break;
    case FLOW_LOOP:
        emit_loop(emitter, step);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
    case FLOW_RETURN:
        if (emitter->path->blocks[step->block].ending == ENDS_GUESSING)
            emit_guess(emitter, step);
        else
            emit_indirect(emitter, step);
        return;
    case FLOW_SYSCALL:
        emit_syscall(emitter, step);
        break;
    default:
        if (form->pops_flags)
            emit_trap_flag_check(emitter);
        if (form->repeats && emitter_counts(emitter))
            emit_repeated(emitter, step);
        else
            emit_instruction(emitter, step);
        emitter->rsp_may_have_risen |= form->may_raise_rsp;
        return;
    }
    emit_position(emitter, step->at + form->length);
}

/* Ends a run of instructions that were copied as they are. */
static void interrupt_copying(struct emitter *emitter, const struct path_step *step)
{
    if (emitter->state.verbatim)
        emit_position(emitter, step->at);
}

static bool is_plain(const struct instruction_form *form)
{
    return form && form->flow == FLOW_NEXT && !form->pops_flags && !form->repeats;
}

void emit_path(struct emitter *emitter)
{
    const struct path *path = emitter->path;
    const struct path_step *unchecked = path->can_change ? path->steps : NULL;
    struct record_pass *records = record_begin_path(emitter);
    if (emitter->cache->mode.fuel)
        emit_fuel_check(emitter);
    for (const struct path_step *step = path->steps; step < path->steps + path->step_count;
         step++) {
        if (step == unchecked || step->raising || (emitter->state.spilled & step->restores) ||
            !is_plain(step->form))
            interrupt_copying(emitter, step);
        if (step == unchecked && step->form)
            unchecked = emit_code_check(emitter, step);
        if (emitter->rsp_may_have_risen && path->entry.variant == VARIANT_CALL &&
            can_close_call(step->form))
            emit_frame_check(emitter, 0);
        if (records) {
            emit_give_back_all(emitter, LOOKUP_REGISTERS);
            record_step(records, step);
        }
        if (step->raising == RAISE_CAREFULLY)
            emit_count(emitter, step->raising);
        emit_give_back_all(emitter, step->restores);
        if (step->raising == RAISE_OVER_FLAGS)
            emit_count(emitter, step->raising);
        if (step->form)
            emit_step(emitter, step);
        else
            emit_leave(emitter, (struct entry){step_address(path, step), path->entry.variant});
    }
    emit_departures(emitter);
}
