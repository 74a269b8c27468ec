/* Returns and indirect branches. They spill rcx and r11, put their target in r11, and jump through
 * the lookup table to a target stub, which compares r11 with its own address. */
#include "dbt/cache/links.h"
#include "emit.h"

#include "tracer/accesses.h"

static struct translation_entry lookup_state(enum variant variant, enum pending_fixup pending_fixup)
{
    return (struct translation_entry){.pc_kind = IN_LOOKUP,
                                      .at = variant,
                                      .spilled = LOOKUP_REGISTERS,
                                      .pending_fixup = pending_fixup};
}

void note_lookup(struct emitter *emitter, enum variant variant, enum pending_fixup pending_fixup)
{
    emitter->state = lookup_state(variant, pending_fixup);
    emit_translation_entry(emitter);
}

void put_compare_target(struct code *code, program_address address)
{
    uint64_t complement = 1 - address;
    if (fits_32_bits(complement)) {
        asm_add_constant(code, GPR_RCX, GPR_R11, (int32_t)complement);
    } else {
        asm_set(code, GPR_RCX, complement);
        asm_add(code, GPR_RCX, GPR_RCX, GPR_R11, 0);
    }
}

static void emit_lookup(struct emitter *emitter, enum variant variant)
{
    note_lookup(emitter, variant, NO_FIXUP);
    put_lookup(&emitter->code, variant);
}

static int32_t stack_rise(const struct graph *graph, const struct ir_instruction *instruction)
{
    return branch_stack_rise(instruction->form, instruction_bytes(graph, instruction));
}

static void emit_pop_target(struct code *code, int32_t rise)
{
    if (rise == sizeof(program_address)) {
        ASM(code, POP_R11);
    } else {
        ASM(code, MOV_R11_FROM_TOP_OF_STACK);
        asm_add_constant(code, GPR_RSP, GPR_RSP, rise);
    }
}

static void emit_return(struct emitter *emitter, int32_t rise, enum variant variant)
{
    emit_pop_target(&emitter->code, rise);
    if (rise == sizeof(program_address))
        emit_paired_return(emitter, variant);
    else
        emit_lookup(emitter, variant);
}

static void emit_return_in(struct emitter *emitter, int32_t rise, enum variant variant,
                           enum variant ended);

/* The return from the frame of the variant's call goes on outside it. */
static void emit_closing_return(struct emitter *emitter, int32_t rise, enum variant variant)
{
    struct code *code = &emitter->code;
    struct translation_entry inside = emitter->state;
    asm_load(code, GPR_RCX, FRAME(variant, entry_rsp));
    asm_not(code, GPR_RCX);
    asm_add(code, GPR_RCX, GPR_RSP, GPR_RCX, 1);
    uint8_t *stays = asm_skip_far_unless_rcx_zero(code);
    emit_return_in(emitter, rise,
                   variant_is_excluded(variant) ? variant_outer(variant) : VARIANT_IDLE, variant);
    asm_land_far(code, stays);
    emitter->state = inside;
    emit_translation_entry(emitter);
}

/* `ended` is the variant whose call this return ends, or else `variant` again. It may end the
 * region's call too, if that has jumped to the excluded function. */
static void emit_return_in(struct emitter *emitter, int32_t rise, enum variant variant,
                           enum variant ended)
{
    if (variant_is_excluded(variant) ||
        (variant == VARIANT_CALL && emitter->cache->mode.inline_regions))
        emit_closing_return(emitter, rise, variant);
    if (variant_has_frame(variant))
        emit_frame_check(emitter, variant, rise);
    if (ended != variant)
        record_closing_return(emitter, ended);
    emit_return(emitter, rise, variant);
}

static void emit_prepare(struct emitter *emitter, const struct ir_instruction *instruction)
{
    emit_spill(emitter, GPR_R11);
    emit_spill(emitter, GPR_RCX);
    if (instruction->form->flow != FLOW_RETURN)
        emit_load_target(emitter, instruction);
    if (instruction->increment == INCREMENT_IN_BRANCH)
        emit_count(emitter, instruction->block, INCREMENT_IN_BRANCH);
}

/* A target that is not canonical makes the branch itself fault, so recovery must know which branch
 * to undo. */
static void emit_sign(struct emitter *emitter, int32_t rise_to_come)
{
    asm_store_constant_32(
        &emitter->code, CONTEXT(last_indirect),
        emit_exit_record(emitter, EXIT_INDIRECT, (uint64_t)(int64_t)rise_to_come));
}

void emit_indirect_start(struct emitter *emitter, const struct ir_instruction *instruction)
{
    emit_prepare(emitter, instruction);
    emit_sign(emitter, stack_rise(emitter->graph, instruction));
}

void emit_indirect(struct emitter *emitter, const struct ir_instruction *instruction)
{
    enum variant variant = emitter->graph->entry.variant;
    int32_t rise = stack_rise(emitter->graph, instruction);
    emit_indirect_start(emitter, instruction);
    if (instruction->form->flow != FLOW_RETURN) {
        emit_lookup(emitter, variant);
        return;
    }
    emit_return_in(emitter, rise, variant, variant);
}

void emit_guess(struct emitter *emitter, const struct ir_instruction *instruction,
                program_address target)
{
    const struct graph *graph = emitter->graph;
    enum flow flow = instruction->form->flow;
    int32_t rise = stack_rise(graph, instruction);
    emit_prepare(emitter, instruction);
    if (flow == FLOW_RETURN && variant_has_frame(graph->entry.variant))
        emit_frame_check(emitter, graph->entry.variant, rise);
    if (flow == FLOW_RETURN)
        emit_pop_target(&emitter->code, rise);
    emitter->state.stack_words = rise / (int32_t)sizeof(program_address);
    emit_translation_entry(emitter);
    put_compare_target(&emitter->code, target);
    emitter_add_side_exit(emitter, instruction, asm_skip_far_unless_rcx_one(&emitter->code));
}

void emit_wrong_guess(struct emitter *emitter, const struct ir_instruction *instruction)
{
    emit_sign(emitter, 0);
    emit_increment(emitter, emitter->graph->blocks[instruction->block].counters[WAY_TAKEN],
                   INCREMENT_IN_BRANCH);
    emitter->state = lookup_state(emitter->graph->entry.variant, NO_FIXUP);
    emit_after_increment(emitter);
    put_lookup(&emitter->code, emitter->graph->entry.variant);
}
