/* One thread's caches and predictor in --cache-sim, and what a probe that is wrong does to them. */
#ifndef MODEL_CACHE_CORE_H
#define MODEL_CACHE_CORE_H

#include "cache_plan.h"
#include "predictor.h"
#include "shared_cache.h"

/* A line of LL that a first-level miss asks for. */
struct request {
    uint64_t *set;
    uint64_t line;
    struct touch *touch;
    uint64_t clock; /* tells the accesses apart, since each is one miss at most */
};

enum { MOST_REQUESTS = 64, GUESSES = CACHE_HINTS };

struct core {
    /* For D1 and then I1, by a line's low bits: each is in that line's set, or is `nowhere`. */
    struct cache_way *guesses[2 * GUESSES];
    struct predictor predictor;
    const stream_word *record; /* that it is at */
    uint64_t clock;            /* of both first caches */
    uint32_t history;
    struct plan_runner *runner;
    struct shared_cache *shared;
    GPtrArray *missed; /* the touches that have misses; all cores share it, as they do those */
    uint32_t thread, region, part; /* the profile's */
    /* The record whose last instruction has gone nobody yet knows where, or NULL. */
    const struct cache_plan *undecided;
    bool counts; /* its latest batch does */
    /* They wait here while the host fetches their sets, and no longer than their batch lasts. */
    struct request requests[MOST_REQUESTS];
    size_t request_count;
    uint64_t latest_ll_miss;   /* its request's clock */
    bool is_usual;             /* are both first caches; else no guess is ever right */
    struct first_cache i1, d1; /* I1's addresses have CODE_BIT */
    struct cache_way nowhere;
};

static inline size_t guess_index(program_address address)
{
    return (address & CODE_BIT ? GUESSES : 0) + (address >> USUAL_LINE_BITS) % GUESSES;
}

/* Does not branch on `missed`, which the host cannot predict either. */
static inline void core_count_miss(const struct core *core, struct touch *touch, bool missed)
{
    uint64_t before = touch->misses.first_level, added = missed & core->counts;
    touch->misses.first_level = before + added;
    if (G_UNLIKELY(before < added))
        g_ptr_array_add(core->missed, touch);
}

static inline bool core_mispredicts(struct core *core, const struct planned_branch *branch,
                                    uint32_t outcome)
{
    return G_LIKELY(branch->prediction == PREDICT_DIRECTION)
               ? predictor_misses_direction(&core->predictor, &core->history, branch->key, outcome)
               : predictor_misses_target(&core->predictor, branch->key, outcome);
}

static inline void core_predict(struct core *core, const struct planned_branch *branch,
                                uint32_t outcome)
{
    if (core_mispredicts(core, branch, outcome))
        core_count_miss(core, touch_behind(branch, branch->touch), true);
}

/* For a record whose last instruction has gone to `target`. */
static inline void core_decide(struct core *core, const struct cache_plan *plan,
                               program_address target)
{
    const struct planned_branch *branch = &plan->last_branch;
    if (branch->prediction != PREDICT_NOTHING)
        core_predict(core, branch, branch_outcome(branch->prediction, plan->end, target));
}

/* Makes the touches that one of the present record's probes stands for. */
void core_make_touches(struct core *core, const struct probe *probe);
/* Takes the waiting misses to LL. */
void core_serve_requests(struct core *core);

#endif
