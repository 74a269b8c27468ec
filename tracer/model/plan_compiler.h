/* Writes machine code for the cache plans that run often. It does what plan_runner.c's interpreter
 * does, in half the instructions and without the loops, whose ends the CPU mispredicts. A plan's
 * code jumps straight to that of the plans which have mostly followed it. */
#ifndef MODEL_PLAN_COMPILER_H
#define MODEL_PLAN_COMPILER_H

#include "cache_core.h"

/* Goes on from the core's record, which follows `undecided` unless that is NULL. Returns the code
 * of the first record that has some, or NULL at the batch's end. */
typedef const uint8_t *plan_fallback(struct core *core, struct cache_plan *undecided);

struct plan_compiler *plan_compiler_new(plan_fallback *fallback);
void plan_compiler_free(struct plan_compiler *compiler);

/* For a plan whose countdown has run out, on a core whose caches are usual. After some such samples
 * it gets its code, unless there is no room, as where the system allows no memory that is both
 * writable and executable. */
void plan_compiler_note_successor(struct plan_compiler *compiler, struct cache_plan *plan,
                                  const struct cache_plan *successor);
/* Runs the code of the core's record, and all the records that follow before `end`. */
void plan_compiler_enter(const struct plan_compiler *compiler, struct core *core,
                         const stream_word *end, const uint8_t *code);

#endif
