/* A branch predictor: gshare for directions, and a table of targets for indirect branches. */
#ifndef MODEL_PREDICTOR_H
#define MODEL_PREDICTOR_H

#include "tracer/base.h"

enum { PREDICTOR_COUNTERS = 1 << 15, PREDICTOR_HISTORY_BITS = 12, PREDICTOR_TARGET_BITS = 11 };

enum leaning { WEAKLY_TAKEN, STRONGLY_TAKEN, WEAKLY_NOT_TAKEN, STRONGLY_NOT_TAKEN };

struct outcome {
    uint8_t next;
    bool is_missed;
};

/* By whether the branch is taken, and by its counter. */
static const struct outcome predictor_outcomes[2][4] = {
    [false] = {[WEAKLY_TAKEN] = {WEAKLY_NOT_TAKEN, true},
               [STRONGLY_TAKEN] = {WEAKLY_TAKEN, true},
               [WEAKLY_NOT_TAKEN] = {STRONGLY_NOT_TAKEN, false},
               [STRONGLY_NOT_TAKEN] = {STRONGLY_NOT_TAKEN, false}},
    [true] = {[WEAKLY_TAKEN] = {STRONGLY_TAKEN, false},
              [STRONGLY_TAKEN] = {STRONGLY_TAKEN, false},
              [WEAKLY_NOT_TAKEN] = {WEAKLY_TAKEN, true},
              [STRONGLY_NOT_TAKEN] = {WEAKLY_NOT_TAKEN, true}},
};

/* Starts as all zero. */
struct predictor {
    uint8_t counters[PREDICTOR_COUNTERS];         /* an enum leaning */
    uint32_t targets[1 << PREDICTOR_TARGET_BITS]; /* their low halves */
    uint32_t last_target_key;
};

/* What stands for a branch's address in the two functions below. */
static inline uint32_t predictor_key(program_address branch)
{
    return (uint32_t)((branch * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* Learns the outcome, and returns whether it was mispredicted. It has no branch of its own, which
 * would be mispredicted as often as the program's. The history of directions, the latest in bit 0,
 * is the caller's, so that it can stay in a register. */
static inline bool predictor_misses_direction(struct predictor *predictor, uint32_t *history,
                                              uint32_t key, bool taken)
{
    uint8_t *counter = &predictor->counters[(key ^ *history) % PREDICTOR_COUNTERS];
    bool missed = predictor_outcomes[taken][*counter].is_missed;
    *counter = predictor_outcomes[taken][*counter].next;
    *history = (*history * 2 + taken) % (1 << PREDICTOR_HISTORY_BITS);
    return missed;
}

/* Predicts the target that the branch last had after the same indirect target before it. */
static inline bool predictor_misses_target(struct predictor *predictor, uint32_t key,
                                           program_address target)
{
    uint32_t index = (key ^ predictor->last_target_key) >> (32 - PREDICTOR_TARGET_BITS);
    bool missed = predictor->targets[index] != (uint32_t)target;
    predictor->targets[index] = (uint32_t)target;
    predictor->last_target_key = predictor_key((uint32_t)target);
    return missed;
}

#endif
