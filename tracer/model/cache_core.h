/* One thread's caches and predictor in --cache-sim, and what a probe that is wrong does to them. */
#ifndef MODEL_CACHE_CORE_H
#define MODEL_CACHE_CORE_H

#include "cache_plan.h"
#include "predictor.h"
#include "shared_cache.h"

/* A first-level miss on its way to LL. */
struct request {
    program_address first, last;
    struct misses *misses;
};

enum { MOST_REQUESTS = 64, GUESSES = CACHE_HINTS };

struct core {
    /* For D1 and then I1, by a line's low bits: each is in that line's set, or is `nowhere`. */
    struct cache_way *guesses[2 * GUESSES];
    struct shared_cache *shared;
    uint32_t thread, region, part; /* the profile's */
    /* The record whose last instruction has gone nobody yet knows where. */
    struct cache_plan *undecided;
    bool counts; /* its latest batch does */
    uint32_t history;
    /* They wait here while the host fetches their sets, and no longer than their batch lasts. */
    struct request requests[MOST_REQUESTS];
    size_t request_count;
    bool is_usual;             /* are both first caches; else no guess is ever right */
    struct first_cache i1, d1; /* I1's addresses have CODE_BIT */
    struct predictor predictor;
    struct cache_way nowhere;
};

static inline size_t guess_index(program_address address)
{
    return (address & CODE_BIT ? GUESSES : 0) + (address >> USUAL_LINE_BITS) % GUESSES;
}

static inline void core_predict_direction(struct core *core, uint32_t *history,
                                          struct planned_branch *branch, bool taken)
{
    branch->misses +=
        core->counts & predictor_misses_direction(&core->predictor, history, branch->key, taken);
}

static inline void core_predict_target(struct core *core, struct planned_branch *branch,
                                       program_address target)
{
    branch->misses += core->counts & predictor_misses_target(&core->predictor, branch->key, target);
}

/* Makes the touches that one of the plan's probes stands for. The two first caches share the clock,
 * which it returns. */
uint64_t core_make_touches(struct core *core, const stream_word *record, const struct probe *probe,
                           uint64_t clock, struct cache_plan *plan);
/* Takes the waiting misses to LL. */
void core_serve_requests(struct core *core);

#endif
