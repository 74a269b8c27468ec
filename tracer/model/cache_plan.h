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

enum touch_kind { TOUCH_FETCH, TOUCH_READ, TOUCH_WRITE };

/* A data access, or the fetch of an instruction that goes on in another line of I1. */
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
    uint16_t last_byte, first_touch;
    bool is_touch; /* its bytes are just those of its one touch, and both caches are usual */
    bool fetches;  /* with is_touch */
};

struct planned_branch {
    uint64_t misses;
    uint32_t key;
    bool taken; /* unless it ends the record */
};

/* What changes with nearly every record, and so stays in registers. */
struct core_state {
    uint32_t history;
    uint64_t clock;
};

struct core;
/* Runs a record whose last instruction has gone to `target`. */
typedef struct core_state plan_code(struct core *core, const stream_word *record,
                                    struct core_state state, program_address target);

struct cache_plan {
    plan_code *code; /* NULL unless it has been compiled */
    program_address address, end;
    struct planned_branch last_branch;
    uint8_t prediction; /* for that */
    uint8_t branch_count;
    uint16_t probe_count, touch_count;
    uint32_t runs;                    /* in the interpreter */
    const struct stream_block *block; /* the last */
    /* Behind these lie the conditional branches within the record, and then the touches. An
     * irregular block's last two stand for its reads and its writes. */
    struct probe probes[];
};

static inline struct planned_branch *plan_branches(struct cache_plan *plan)
{
    return (struct planned_branch *)(plan->probes + plan->probe_count);
}

static inline struct touch *plan_touches(struct cache_plan *plan)
{
    return (struct touch *)(plan_branches(plan) + plan->branch_count);
}

/* Unless `merges`, which takes caches that are both usual, each touch has a probe of its own. The
 * caller frees it with g_free. */
struct cache_plan *cache_plan_new(const struct stream_block *block, const struct first_cache *i1,
                                  bool merges);
/* Moves the misses so far to the profile. */
void cache_plan_hand_over(struct cache_plan *plan, struct profile *profile, uint32_t part);

#endif
