/* What one record asks of the caches and the predictor, and the misses that it has had. */
#ifndef MODEL_CACHE_PLAN_H
#define MODEL_CACHE_PLAN_H

#include "cache.h"
#include "model.h"

enum prediction { PREDICT_NOTHING, PREDICT_DIRECTION, PREDICT_TARGET };

enum prediction prediction_for(enum flow flow);
/* Whether the note tells, in place of a next block, where the thread's last block went. */
static inline bool event_settles_branch(const struct stream_event *event, program_address *target)
{
    *target = event->kind == STREAM_CALL_EXCLUDED ? event->rip : event->interrupted_rip;
    return event->kind == STREAM_HANDLER_ENTERED || event->kind == STREAM_CALL_EXCLUDED;
}

/* Whether what runs next is seen only by a model that sees the surroundings of regions. */
static inline bool event_leaves_region(const struct stream_event *event)
{
    return event->kind == STREAM_REGION_CLOSED || event->kind == STREAM_GAP ||
           event->kind == STREAM_CALL_SUSPENDED;
}

struct misses {
    uint64_t first_level, last_level;
};

enum touch_kind { TOUCH_FETCH, TOUCH_READ, TOUCH_WRITE, TOUCH_BRANCH };

/* What can miss: a data access, the fetch of an instruction that goes on in another line of I1, or
 * a branch, whose misses are of the first level. */
struct touch {
    struct misses misses;
    uint64_t offset; /* this and the next are a stream_value */
    uint8_t word;
    uint8_t kind, instruction;
    uint16_t last_byte; /* the size less one */
    const struct stream_block *block;
};

/* A probe's address has this bit if it is of code. No address of data is like that. */
#define CODE_BIT (UINT64_C(1) << 63)

/* Bytes that are expected to lie in one line, and that line in its cache. If all of a record's
 * probes are right, marking their lines as used is all that its touches would do. If one is wrong,
 * the touches that it stands for are made, which does no harm if they have been already. */
struct probe {
    uint64_t offset;
    uint8_t word;
    uint8_t touch_count; /* 0 for the accesses of an irregular block */
    uint16_t last_byte;
    uint16_t touch; /* the first, as a distance for touch_behind */
    bool is_touch;  /* it has the only line of one touch that can miss, and both caches are usual */
    uint8_t lead;   /* with is_touch: how many bytes before its own the touch begins */
};

struct planned_branch {
    uint32_t key;
    uint32_t outcome; /* as branch_outcome gives it, unless the branch ends the record */
    uint16_t touch;   /* as a distance for touch_behind */
    uint8_t prediction;
};

enum { TOUCH_UNIT = 4 };

static inline struct touch *touch_behind(const void *place, uint16_t distance)
{
    return (struct touch *)(void *)((char *)place + (size_t)distance * TOUCH_UNIT);
}

struct cache_plan {
    uint8_t *code; /* NULL unless it has been compiled */
    program_address address, end;
    const struct stream_block *block; /* the last */
    struct planned_branch last_branch;
    uint32_t countdown; /* of the runs that end in the interpreter, until it is compiled */
    uint16_t probe_count, branch_count;
    /* Behind these lie the other branches that are predicted, and then the touches. An irregular
     * block has one for its reads and one for its writes. */
    struct probe probes[];
};

static inline const struct planned_branch *plan_branches(const struct cache_plan *plan)
{
    return (const struct planned_branch *)(plan->probes + plan->probe_count);
}

/* Whether a conditional branch that ends at `end` is taken, or the low half of another's target. */
static inline uint32_t branch_outcome(enum prediction prediction, program_address end,
                                      program_address target)
{
    return prediction == PREDICT_DIRECTION ? target != end : (uint32_t)target;
}

/* Unless `merges`, which takes caches that are both usual, each touch has a probe of its own. The
 * caller frees it with g_free. */
struct cache_plan *cache_plan_new(const struct stream_block *block, const struct first_cache *i1,
                                  bool merges);
/* Moves the misses so far to the profile. */
void touch_hand_over(struct touch *touch, struct profile *profile, uint32_t part);

#endif
