/* The sequences that count. */
#include "emit.h"
#include "record_stores.h"

/* No sequence that increments a counter has another use for it. */
#define BANK_REGISTER GPR_RDX

/* r11 is spilled as a rule, but an indirect branch has its target there. */
static enum gpr counting_register(enum increment increment)
{
    return increment == INCREMENT_IN_BRANCH ? GPR_RCX : GPR_R11;
}

/* Makes a counter addressable, until emit_after_increment. */
static void emit_reach_counters(struct emitter *emitter)
{
    if (!emitter->draft.is_banked)
        return;
    emit_spill(emitter, BANK_REGISTER);
    asm_load(&emitter->code, BANK_REGISTER, CONTEXT(bank));
    emitter->holds_bank = true;
}

void emit_after_increment(struct emitter *emitter)
{
    if (emitter->holds_bank)
        emitter->state.spilled |= 1 << BANK_REGISTER;
    emit_translation_entry(emitter);
    if (emitter->holds_bank)
        emit_restore(emitter, BANK_REGISTER);
    emitter->holds_bank = false;
}

static struct record_place place_in_bank(const struct emitter *emitter, unsigned counter)
{
    return (struct record_place){BANK_REGISTER, emitter->draft.first_counter + counter};
}

static void put_load_counter(struct emitter *emitter, enum gpr gpr, unsigned counter)
{
    if (emitter->draft.is_banked)
        record_load_gpr(&emitter->code, gpr, place_in_bank(emitter, counter));
    else
        asm_load(&emitter->code, gpr, emitter_counter(emitter, counter));
}

static void put_store_counter(struct emitter *emitter, unsigned counter, enum gpr gpr)
{
    if (emitter->draft.is_banked)
        record_store_gpr(&emitter->code, place_in_bank(emitter, counter), gpr);
    else
        asm_store(&emitter->code, emitter_counter(emitter, counter), gpr);
}

void emit_increment(struct emitter *emitter, unsigned counter, enum increment increment)
{
    struct code *code = &emitter->code;
    uint32_t granule = (emitter->draft.first_counter + counter) / GRANULE_COUNTERS;
    if (emitter->cache->keeps_totals)
        asm_store_constant_32(
            code, CONTEXT(changed_granules) + (int32_t)(granule * sizeof(uint32_t)), true);
    emit_reach_counters(emitter);
    if (increment == INCREMENT_OVER_FLAGS && emitter->draft.is_banked) {
        record_increment(code, place_in_bank(emitter, counter));
    } else if (increment == INCREMENT_OVER_FLAGS) {
        asm_increment(code, emitter_counter(emitter, counter));
    } else {
        enum gpr gpr = counting_register(increment);
        emit_spill(emitter, gpr);
        put_load_counter(emitter, gpr, counter);
        asm_add_constant(code, gpr, gpr, 1);
        put_store_counter(emitter, counter, gpr);
    }
}

void emit_count(struct emitter *emitter, size_t block, enum increment increment)
{
    emit_increment(emitter, emitter->graph->blocks[block].counters[WAY_THROUGH], increment);
    emitter->state.counted = true;
    emit_after_increment(emitter);
}

static void emit_move_iterations(struct emitter *emitter, unsigned counter, bool adding)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_R11);
    emit_reach_counters(emitter);
    put_load_counter(emitter, GPR_R11, counter);
    if (!adding)
        asm_not(code, GPR_R11);
    asm_add(code, GPR_R11, GPR_R11, GPR_RCX, 0);
    if (!adding)
        asm_not(code, GPR_R11);
    put_store_counter(emitter, counter, GPR_R11);
    emitter->state.pending_fixup = adding ? ITERATIONS_TO_COME : NO_FIXUP;
    emit_after_increment(emitter);
}

/* Counts all the iterations that rcx asks for, then takes back those that are left. */
void emit_repeated(struct emitter *emitter, const struct ir_instruction *instruction)
{
    unsigned counter = emitter->graph->blocks[instruction->block].iterations;
    emit_move_iterations(emitter, counter, true);
    asm_bytes(&emitter->code, instruction_bytes(emitter->graph, instruction),
              instruction->form->length);
    emitter->state.pending_fixup = ITERATIONS_LEFT;
    emit_position(emitter, instruction->at + instruction->form->length);
    emit_move_iterations(emitter, counter, false);
}

/* The stepper takes over, so that a block which is longer than the budget is begun all the same. */
void emit_charge(struct emitter *emitter, unsigned instructions)
{
    struct code *code = &emitter->code;
    if (instructions == 0)
        return;
    emit_spill(emitter, GPR_RCX);
    asm_load(code, GPR_RCX, CONTEXT(budget));
    asm_add_constant(code, GPR_RCX, GPR_RCX, -(int32_t)instructions);
    asm_store(code, CONTEXT(budget), GPR_RCX);
    asm_keep_sign_of_rcx(code);
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_STEPPER);
}
