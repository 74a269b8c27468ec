/* What is the same for an instruction in a path and in a graph. */
#include "emit.h"
#include "record_pass.h"

static bool can_close_call(const struct instruction_form *form)
{
    return !form || (form->flow != FLOW_NEXT && form->flow != FLOW_RETURN);
}

static bool is_plain(const struct instruction_form *form)
{
    return form && form->flow == FLOW_NEXT && !form->pops_flags && !form->repeats;
}

void emit_pending_frame_check(struct emitter *emitter)
{
    if (emitter->rsp_may_have_risen && emitter->path->entry.variant == VARIANT_CALL)
        emit_frame_check(emitter, 0);
}

void emit_before_step(struct emitter *emitter, const struct path_step *step)
{
    bool inserts = step == emitter->unchecked || step->raising ||
                   (emitter->state.spilled & step->restores) || !is_plain(step->form);
    if (inserts && emitter->state.verbatim)
        emit_position(emitter, step->at);
    if (step == emitter->unchecked && step->form)
        emitter->unchecked = emit_code_check(emitter, step);
    if (can_close_call(step->form))
        emit_pending_frame_check(emitter);
    if (emitter->records) {
        emit_give_back_all(emitter, LOOKUP_REGISTERS);
        record_step(emitter->records, step);
    }
    if (step->raising == RAISE_CAREFULLY)
        emit_count(emitter, step->raising);
    emit_give_back_all(emitter, step->restores);
    if (step->raising == RAISE_OVER_FLAGS)
        emit_count(emitter, step->raising);
}

void emit_falling_through(struct emitter *emitter, const struct path_step *step)
{
    if (step->form->pops_flags)
        emit_trap_flag_check(emitter);
    if (step->form->repeats && emitter_counts(emitter))
        emit_repeated(emitter, step);
    else
        emit_instruction(emitter, step);
    emitter->rsp_may_have_risen |= step->form->may_raise_rsp;
}
