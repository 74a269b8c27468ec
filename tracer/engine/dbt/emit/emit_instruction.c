/* Copies instructions into a fragment, with the translation entries that their relocation needs. */
#include "emit.h"
#include "rewrite/relocation.h"

static struct original original_of(const struct graph *graph,
                                   const struct ir_instruction *instruction)
{
    return (struct original){instruction->form, instruction_bytes(graph, instruction),
                             instruction_address(graph, instruction)};
}

/* The copy is as long as the original, so one translation entry serves a whole run of them. */
static void begin_copying(struct emitter *emitter, const struct ir_instruction *instruction)
{
    if (emitter->state.verbatim)
        return;
    emitter->state.at = instruction->at;
    emitter->state.verbatim = true;
    emit_translation_entry(emitter);
}

void emit_unchanged(struct emitter *emitter, const struct ir_instruction *first,
                    const struct ir_instruction *last)
{
    begin_copying(emitter, first);
    asm_bytes(&emitter->code, instruction_bytes(emitter->graph, first),
              (size_t)last->at + last->form->length - first->at);
}

/* A spilled register that the instruction overwrites has not been restored, and now need not be. */
static void emit_completion(struct emitter *emitter, const struct ir_instruction *instruction)
{
    uint16_t overwritten = instruction->form->gprs_overwritten;
    emitter->state.spilled &= ~overwritten;
    emitter->run.base_in_r11 &= overwritten != 1 << GPR_R11;
    emit_position(emitter, instruction->at + instruction->form->length);
}

void emit_instruction(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    const struct instruction_form *form = instruction->form;
    begin_copying(emitter, instruction);
    struct original original = original_of(emitter->graph, instruction);
    const uint8_t *start = code->next;
    if (relocate(code, original)) {
        if (code->next - start != form->length || (emitter->state.spilled & form->gprs_overwritten))
            emit_completion(emitter, instruction);
        return;
    }
    enum gpr base = relocation_base(original);
    emit_position(emitter, instruction->at);
    emit_spill(emitter, base);
    relocate_through(code, original, base);
    emit_completion(emitter, instruction);
    emit_restore(emitter, base);
}

void emit_load_target(struct emitter *emitter, const struct ir_instruction *instruction)
{
    relocate_target_to_r11(&emitter->code, original_of(emitter->graph, instruction));
}
