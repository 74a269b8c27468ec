/* Writes machine code for the cache plans that run often. It does what cache_sim.c's interpreter
 * does, in half the instructions and without the loops, whose ends the CPU mispredicts. */
#ifndef MODEL_PLAN_COMPILER_H
#define MODEL_PLAN_COMPILER_H

#include "cache_plan.h"
#include "tracer/assembler.h"

void plan_compiler_init(struct code *code);
void plan_compiler_clear(struct code *code);
/* For a core whose caches are usual. NULL if there is no room, as where the system allows no
 * memory that is both writable and executable. */
plan_code *plan_compile(struct code *code, struct cache_plan *plan);

#endif
