/* The sequences that a fragment is made of. None touches the program's stack or live flags. */
#ifndef DBT_EMIT_EMIT_H
#define DBT_EMIT_EMIT_H

#include "emitter.h"

/* emit_graph.c */

void emit_graph(struct emitter *emitter);

/* emit_block.c */

/* All of a block but its branch, if it has one, and its edges. */
void emit_block_body(struct emitter *emitter, size_t block);

/* emit_instruction.c */

/* Instructions that fall through, and that mean the same at any address. */
void emit_unchanged(struct emitter *emitter, const struct ir_instruction *first,
                    const struct ir_instruction *last);
/* An instruction that falls through. */
void emit_instruction(struct emitter *emitter, const struct ir_instruction *instruction);
/* Loads an indirect jump's or call's target into r11, which is spilled. */
void emit_load_target(struct emitter *emitter, const struct ir_instruction *instruction);

/* emit_counting.c */

/* Increments a block's own counter. */
void emit_count(struct emitter *emitter, size_t block, enum increment increment);
/* Increments a counter. The caller sets the state that accounts for it, and calls the next. */
void emit_increment(struct emitter *emitter, unsigned counter, enum increment increment);
void emit_after_increment(struct emitter *emitter);
void emit_repeated(struct emitter *emitter, const struct ir_instruction *instruction);
/* Takes these from the instruction budget, and leaves if it has not got them. */
void emit_charge(struct emitter *emitter, unsigned instructions);

/* emit_records.c */

/* In a recorded graph: before each instruction, and behind a last one that falls through. */
void record_instruction(struct emitter *emitter, const struct ir_instruction *instruction);
void record_end_of_block(struct emitter *emitter);
/* Whether a branch that leaves the superblock here must first call record_pay. */
bool record_is_owed(const struct emitter *emitter);
void record_pay(struct emitter *emitter, enum gpr scratch);
/* In the branch of a `ret` that ends this variant's call, if that is recorded. */
void record_closing_return(struct emitter *emitter, enum variant variant);
/* At the start of an inline region entry or exit, if there is an observer. */
void record_region_entry(struct emitter *emitter, program_address rip);
void record_exclusion(struct emitter *emitter, program_address rip);
void record_region_exit(struct emitter *emitter);

/* emit_entries.c */

/* The code for these kinds of entry, a bit each, which goes on at the byte `at` with the registers
 * `spilled`. With ENTRY_BY_CALL those must be LINK_REGISTERS. */
void emit_prologue(struct emitter *emitter, struct entry_point *entry_point, unsigned kinds,
                   size_t at, uint16_t spilled);
/* Makes what is written next the entry point's body. */
void emit_entry_body(struct emitter *emitter, struct entry_point *entry_point);
/* A stub's only entry point. */
void emit_stub_entry_point(struct emitter *emitter, enum entry_kind kind);

/* emit_indirect.c */

/* An indirect jump or a return. */
void emit_indirect(struct emitter *emitter, const struct ir_instruction *instruction);
/* The first part of an indirect branch: all that comes before the stack is touched. */
void emit_indirect_start(struct emitter *emitter, const struct ir_instruction *instruction);
void note_lookup(struct emitter *emitter, enum variant variant, enum pending_fixup pending_fixup);
/* Leaves 1 in rcx if r11 holds this address. */
void put_compare_target(struct code *code, program_address address);

/* An indirect branch that falls through if it goes to `target`. The state stays that before the
 * branch. */
void emit_guess(struct emitter *emitter, const struct ir_instruction *instruction,
                program_address target);
void emit_wrong_guess(struct emitter *emitter, const struct ir_instruction *instruction);

/* emit_pairing.c */

/* For an inlined call. */
void emit_push_return_address(struct emitter *emitter, const struct ir_instruction *instruction);
/* A real call, and behind it the target stub for its return, which leaves LOOKUP_REGISTERS spilled.
 * Returns the end of that target stub's check, in the arena. */
uint32_t emit_paired_call(struct emitter *emitter, const struct ir_instruction *instruction);
/* A real return, to the popped address in r11. */
void emit_paired_return(struct emitter *emitter, enum variant variant);

/* emit_checks.c */

/* Leaves unless the program's bytes are as they were, from `first` to the next store. Returns the
 * first instruction that this does not cover. */
const struct ir_instruction *emit_code_check(struct emitter *emitter,
                                             const struct ir_instruction *first);
/* Each leaves rcx zero if rsp + `rise` is at least, or at most, the word at `offset` from the gs
 * base. */
void put_rsp_at_least(struct code *code, int32_t rise, int32_t offset);
void put_rsp_at_most(struct code *code, int32_t rise, int32_t offset);
/* Leaves if rsp + `rise` is above the frame of this variant's call. */
void emit_frame_check(struct emitter *emitter, enum variant variant, int32_t rise);
void emit_trap_flag_check(struct emitter *emitter);
void emit_pause_check(struct emitter *emitter);

/* emit_syscall.c */

void emit_syscall(struct emitter *emitter, const struct ir_instruction *instruction);

/* emit_switch.c */

/* An instruction that may switch stacks, as the only one of its graph. */
void emit_rsp_load(struct emitter *emitter, const struct ir_instruction *instruction);
/* For an inline entry to this variant, with rcx spilled: notes the call's frame and stack. */
void emit_adopt_call(struct emitter *emitter, enum variant variant);
/* Before runtime.gogo: leaves if a call of that goroutine may be suspended. */
void emit_goroutine_check(struct emitter *emitter);

/* emit_hooks.c */

/* The whole fragment that stands at a hook. */
void emit_hook(struct emitter *emitter, unsigned kinds);

#endif
