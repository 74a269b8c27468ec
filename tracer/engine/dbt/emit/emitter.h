/* Writes one fragment, and its translation entries: how to get the program's state back at each
 * point of the copy. Whoever emits an instruction that moves that state updates `state`, and calls
 * emit_translation_entry after it. */
#ifndef DBT_EMIT_EMITTER_H
#define DBT_EMIT_EMITTER_H

#include "dbt/cache/arenas.h"
#include "dbt/ir/graph.h"

enum { LOOP_ALIGNMENT = 64, MOST_TRANSLATION_ENTRIES = 32 * MOST_INSTRUCTIONS };
G_STATIC_ASSERT(MOST_TRANSLATION_ENTRIES <= UINT16_MAX); /* for fragment.translation_count */

/* How far the records of a superblock have been written. */
struct record_run {
    struct placed_record *record; /* the latest, or NULL */
    size_t next_capture;          /* of that record */
    size_t words, prefetched;
    size_t used;                      /* the words that record_used stands at, or 0 */
    const struct placed_record *owed; /* the latest, unless its header has been written */
    bool base_in_r11;
};

/* Code that is written later than the branch that leads to it. */
struct side_exit {
    const struct ir_instruction *instruction;
    struct translation_entry state;
    uint8_t *skip; /* that branch */
    struct record_run run;
};

struct emitter {
    struct cache *cache;
    struct arena *arena;
    struct graph *graph; /* whose blocks learn where their copies are */
    struct fragment draft;
    struct code code;
    struct translation_entry state;
    const struct ir_instruction *unchecked; /* the first whose bytes are not compared, or NULL */
    struct record_run run;
    bool holds_bank;         /* in a spilled register */
    bool rsp_may_have_risen; /* since it was last compared with the open call's */
    size_t translation_count, side_exit_count;
    struct translation_entry translations[MOST_TRANSLATION_ENTRIES];
    struct side_exit side_exits[MOST_BLOCKS];
    struct entry_point entry_points[MOST_BLOCKS];
    struct placed_record records[MOST_INSTRUCTIONS];
    uint8_t buffer[MOST_CODE];
};

/* There is only one emitter. NULL if the cache is full. */
struct emitter *emitter_begin(struct cache *cache, struct arena *arena, struct graph *graph);
/* Moves what was written into the arena. Nothing leads to the fragment yet. */
struct fragment *emitter_finish(struct emitter *emitter);

/* Adds an entry point, which emit_prologue gives its code. */
struct entry_point *emitter_add_entry_point(struct emitter *emitter, struct entry entry);

/* Gives a stub its one counter, which emit_count increments. */
void emitter_add_stub_counter(struct emitter *emitter);

void emit_translation_entry(struct emitter *emitter);
/* For a branch that has just been written. */
void emitter_add_side_exit(struct emitter *emitter, const struct ir_instruction *instruction,
                           uint8_t *skip);
/* Aims a side exit's branch at what is written next, and goes on in the state at that branch. */
void emit_begin_side_exit(struct emitter *emitter, const struct side_exit *side_exit);
/* Notes that the program's next instruction is the one at this place among the graph's bytes. */
void emit_position(struct emitter *emitter, size_t at);
/* Before a register is overwritten: saves it unless it is saved already; true if it was not. */
bool emit_spill(struct emitter *emitter, enum gpr gpr);
void emit_restore(struct emitter *emitter, enum gpr gpr);

/* Restores those of `gprs` that are spilled. */
void emit_restore_all(struct emitter *emitter, uint16_t gprs);
/* Spills `gprs`, and restores all other registers. */
void emit_spill_only(struct emitter *emitter, uint16_t gprs);

/* Adds an exit from the present state, and returns its number. */
uint32_t emit_exit_record(struct emitter *emitter, enum exit_kind kind, uint64_t target);
/* A jump that leaves the fragment in the present state. */
void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target);
void emit_exit_unless_rcx_zero(struct emitter *emitter, enum exit_kind kind);
/* Returns its jump, which further short branches may share. */
const uint8_t *emit_exit_unless_rcx_one(struct emitter *emitter, enum exit_kind kind);

/* Each of these ends the execution with a branch to `target` that can be linked. The first spills
 * what ENTRY_BY_JUMP asks for, and the others go by what is spilled. */
void emit_leave(struct emitter *emitter, struct entry target);
void emit_leave_as_spilled(struct emitter *emitter, struct entry target);
void emit_leave_if(struct emitter *emitter, unsigned condition, struct entry target);
void emit_leave_by_call(struct emitter *emitter, struct entry target);

/* The offset in the arena of what is written next. */
static inline uint32_t emitter_here(const struct emitter *emitter)
{
    return emitter->draft.start + (uint32_t)code_size(&emitter->code);
}

static inline int32_t emitter_counter(const struct emitter *emitter, unsigned counter)
{
    return CONTEXT_AT(counters, emitter->draft.first_counter + counter);
}

#endif
