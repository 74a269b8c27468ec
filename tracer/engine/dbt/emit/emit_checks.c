/* Checks that hand a thread to the tracer before something that a copy must not do by itself. */
#include "emit.h"

/* Leaves 1 in rcx if the program still has these bytes. */
static void put_compare_bytes(struct code *code, program_address address, const uint8_t *bytes,
                              size_t size)
{
    uint64_t expected = 0;
    memcpy(&expected, bytes, size);
    asm_load_r11_from(code, address, size);
    put_compare_target(code, expected);
}

const struct ir_instruction *emit_code_check(struct emitter *emitter,
                                             const struct ir_instruction *first)
{
    enum { MOST_CHECKED = 24 }; /* so that short branches reach the exit */
    const struct graph *graph = emitter->graph;
    const struct ir_instruction *end = first;
    size_t size = 0;
    do
        size += end++->form->length;
    while (end < graph->instructions + graph->instruction_count && !end[-1].form->traits.stores &&
           end->at == first->at + size && size + end->form->length <= MOST_CHECKED);

    struct code *code = &emitter->code;
    size_t width = MIN((size_t)1 << (g_bit_storage(size) - 1), sizeof(uint64_t));
    const uint8_t *to_exit = NULL;
    emit_spill(emitter, GPR_RCX);
    emit_spill(emitter, GPR_R11);
    emitter->state.pending_fixup = CHECKING_CODE;
    emit_translation_entry(emitter);
    for (size_t done = 0; done < size; done += width) {
        size_t offset = MIN(done, size - width);
        put_compare_bytes(code, instruction_address(graph, first) + offset,
                          instruction_bytes(graph, first) + offset, width);
        if (to_exit)
            asm_jump_back_unless_rcx_one(code, to_exit);
        else
            to_exit = emit_exit_unless_rcx_one(emitter, EXIT_STALE);
    }
    emitter->state.pending_fixup = NO_FIXUP;
    emit_translation_entry(emitter);
    return end;
}

void put_rsp_at_least(struct code *code, int32_t rise, int32_t offset)
{
    asm_load(code, GPR_RCX, offset);
    asm_not(code, GPR_RCX);
    asm_add(code, GPR_RCX, GPR_RSP, GPR_RCX, rise + 1);
    asm_keep_sign_of_rcx(code);
}

void put_rsp_at_most(struct code *code, int32_t rise, int32_t offset)
{
    asm_load(code, GPR_RCX, offset);
    asm_not(code, GPR_RCX);
    asm_add(code, GPR_RCX, GPR_RSP, GPR_RCX, rise);
    asm_not(code, GPR_RCX);
    asm_keep_sign_of_rcx(code);
}

void emit_frame_check(struct emitter *emitter, enum variant variant, int32_t rise)
{
    struct code *code = &emitter->code;
    bool spilled = emit_spill(emitter, GPR_RCX);
    put_rsp_at_most(code, rise, FRAME(variant, entry_rsp));
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_STEPPER);
    if (spilled)
        emit_restore(emitter, GPR_RCX);
    emitter->rsp_may_have_risen = false;
}

/* Before a `popf`: a program that steps itself is the stepper's. */
void emit_trap_flag_check(struct emitter *emitter)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    ASM(code, MOVZX_ECX_SECOND_BYTE_OF_STACK);
    for (int bit = 0; bit < 7; bit++)
        asm_add(code, GPR_RCX, GPR_RCX, GPR_RCX, 0);
    ASM(code, MOVZX_ECX_CL);
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_STEPPER);
    emit_restore(emitter, GPR_RCX);
}

void emit_pause_check(struct emitter *emitter)
{
    bool spilled = emit_spill(emitter, GPR_RCX);
    asm_load_32(&emitter->code, GPR_RCX, CONTEXT(stops_at_pause));
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_STEPPER);
    if (spilled)
        emit_restore(emitter, GPR_RCX);
}
