/* The code by which each kind of entry leads to an entry point's body. */
#include "dbt/cache/links.h"
#include "emit.h"

/* Compares r11 with its own address, and sends any other along its chain. */
static void emit_target_stub(struct emitter *emitter, struct entry_point *entry_point)
{
    struct code *code = &emitter->code;
    note_lookup(emitter, entry_point->entry.variant, NO_FIXUP);
    entry_point->chain = arena_add_word(emitter->arena);
    const uint8_t *to_next = code->next;
    ASM(code, JMP_THROUGH_RIP);
    asm_rel32(code, arena_address(emitter->arena, entry_point->chain));

    note_lookup(emitter, entry_point->entry.variant, RETURN_ADDRESS_DUE);
    put_call_prefix(code);
    note_lookup(emitter, entry_point->entry.variant, NO_FIXUP);
    entry_point->starts[ENTRY_BY_LOOKUP] = emitter_here(emitter);
    put_compare_target(code, entry_point->entry.address);
    asm_jump_back_unless_rcx_one(code, to_next);
}

static void note_entry(struct emitter *emitter, size_t at, uint16_t spilled,
                       enum pending_fixup pending_fixup)
{
    emitter->state =
        (struct translation_entry){.at = at, .spilled = spilled, .pending_fixup = pending_fixup};
    emit_translation_entry(emitter);
}

void emit_prologue(struct emitter *emitter, struct entry_point *entry_point, unsigned kinds,
                   size_t at, uint16_t spilled)
{
    bool is_looked_up = kinds >> ENTRY_BY_LOOKUP & 1;
    if (is_looked_up) {
        emit_target_stub(emitter, entry_point);
        note_entry(emitter, at, LOOKUP_REGISTERS, NO_FIXUP);
        emit_spill_only(emitter, spilled);
    }
    if (kinds >> ENTRY_BY_CALL & 1) {
        g_assert(spilled == LINK_REGISTERS);
        if (is_looked_up)
            ASM(&emitter->code, NOP_OVER_FOUR_BYTES);
        entry_point->starts[ENTRY_BY_CALL] = emitter_here(emitter);
        note_entry(emitter, at, spilled, RETURN_ADDRESS_DUE);
        ASM(&emitter->code, MOV_R11_TO_TOP_OF_STACK);
    }
    note_entry(emitter, at, spilled, NO_FIXUP);
}

void emit_entry_body(struct emitter *emitter, struct entry_point *entry_point)
{
    entry_point->body = emitter_here(emitter);
    entry_point->spilled = emitter->state.spilled;
    if (entry_point->spilled != LOOKUP_REGISTERS)
        entry_point->starts[entry_point->spilled ? ENTRY_BY_JUMP : ENTRY_BY_LOOP] =
            entry_point->body;
}

void emit_stub_entry_point(struct emitter *emitter, enum entry_kind kind)
{
    struct entry_point *entry_point = emitter_add_entry_point(emitter, emitter->graph->entry);
    emit_prologue(emitter, entry_point, 1U << kind, 0, LINK_REGISTERS);
    emit_entry_body(emitter, entry_point);
}
