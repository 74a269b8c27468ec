/* Calls and returns. They are real ones, so that the CPU predicts the returns, and yet the stack
 * holds the program's own addresses. For a call whose return address is R:
 *
 *         gs:[returns + low bits of R] = back      a return:  pop r11
 *         r11 = R                                             push gs:[returns + low bits of r11]
 *         call callee                                         ret
 *     back:
 *         mov [rsp - 8], r11                       callee:    mov [rsp], r11
 *         to the lookup unless r11 is R
 *
 * An indirect call has its target in r11, and R in the context. It calls the prefix of what the
 * lookup table leads to, which puts R on the stack. */
#include "dbt/cache/links.h"
#include "emit.h"

static int32_t return_entry(enum variant variant, size_t index)
{
    return CONTEXT_AT(returns, (size_t)variant * RETURN_ENTRIES + index % RETURN_ENTRIES);
}

/* Writes the address in one store: the CPU could not forward two to the `ret`. */
void emit_push_return_address(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    program_address address = instruction_end(emitter->graph, instruction);
    if (fits_32_bits(address)) {
        ASM(code, PUSH_CONSTANT);
        asm_u32(code, (uint32_t)address);
    } else {
        emit_spill(emitter, GPR_R11);
        asm_set_to_address(code, GPR_R11, address);
        asm_push(code, GPR_R11);
    }
}

/* Returns the label of `back`. */
static uint8_t *emit_return_entry(struct emitter *emitter, program_address behind, enum gpr scratch)
{
    uint8_t *back = asm_set_to_label(&emitter->code, scratch);
    asm_store(&emitter->code, return_entry(emitter->graph->entry.variant, behind), scratch);
    asm_set_to_address(&emitter->code, scratch, behind);
    return back;
}

static void emit_direct_call(struct emitter *emitter, const struct ir_instruction *instruction)
{
    const struct graph *graph = emitter->graph;
    struct code *code = &emitter->code;
    program_address behind = instruction_end(graph, instruction);
    emit_spill_only(emitter, LINK_REGISTERS);
    uint8_t *back = emit_return_entry(emitter, behind, GPR_R11);
    emit_leave_by_call(
        emitter, (struct entry){instruction_target(graph, instruction), graph->entry.variant});
    asm_land_far(code, back);
}

static void emit_indirect_call(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    emit_indirect_start(emitter, instruction);
    uint8_t *back =
        emit_return_entry(emitter, instruction_end(emitter->graph, instruction), GPR_RCX);
    asm_store(code, CONTEXT(return_address), GPR_RCX);
    put_calling_lookup(code, emitter->graph->entry.variant);
    asm_land_far(code, back);
}

uint32_t emit_paired_call(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    enum variant variant = emitter->graph->entry.variant;
    if (instruction->form->flow == FLOW_CALL)
        emit_direct_call(emitter, instruction);
    else
        emit_indirect_call(emitter, instruction);

    note_lookup(emitter, variant, STACK_SOILED);
    put_stack_cleaning(code);
    put_compare_target(code, instruction_end(emitter->graph, instruction));
    asm_aim_far(code, asm_skip_far_unless_rcx_one(code),
                links_stray_return(emitter->cache, emitter->arena, variant));
    return emitter_here(emitter);
}

void emit_paired_return(struct emitter *emitter, enum variant variant)
{
    G_STATIC_ASSERT(RETURN_ENTRIES * sizeof(uint64_t) == UINT16_MAX + 1);
    struct code *code = &emitter->code;
    note_lookup(emitter, variant, NO_FIXUP);
    ASM(code, LEA_ECX_R11_TIMES_8);
    ASM(code, MOVZX_ECX_CX);
    ASM(code, PUSH_FROM_GS_RCX);
    asm_u32(code, (uint32_t)return_entry(variant, 0));
    emitter->state.stack_words = -1;
    emitter->state.pending_fixup = STACK_SOILED;
    emit_translation_entry(emitter);
    ASM(code, RET);
}
