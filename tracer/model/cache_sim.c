/* --cache-sim: each thread has its own I1, D1 and predictor, and each process its own LL.
 *
 * The inner loop runs once for every record, so it settles the usual case in place: a line is in
 * the way where it was last seen. */
#include "cache_plan.h"
#include "predictor.h"
#include "shared_cache.h"

#include <string.h>

/* A first-level miss on its way to LL. */
struct request {
    program_address first, last;
    struct misses *misses;
};

enum { MOST_REQUESTS = 64, GUESSES = CACHE_HINTS };

struct core {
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
    /* By a line's low bits, for both caches: each is in that line's set of either, or is `nowhere`.
     */
    struct cache_way *guesses[GUESSES], nowhere;
};

struct cache_sim {
    struct model model;
    struct profile *profile;
    struct cache_geometry caches[CACHE_LEVELS];
    bool sees_surroundings;
    GPtrArray *plans; /* by block */
    GHashTable *shared_caches;
    /* Plans are shared, so their misses go to the profile whenever another thread's turn comes. */
    struct core *present;
    GPtrArray *listed;
    GPtrArray *ready;             /* by block: the listed plans, and NULL for the others */
    struct cache_plan *no_branch; /* is undecided where no block is */
};

static void list_plan(struct cache_sim *sim, struct cache_plan *plan)
{
    if (!plan->block || sim->ready->pdata[plan->block->index])
        return;
    sim->ready->pdata[plan->block->index] = plan;
    g_ptr_array_add(sim->listed, plan);
}

static void switch_to(struct cache_sim *sim, struct core *core)
{
    if (sim->present == core)
        return;
    for (uint32_t i = 0; i < sim->listed->len; i++) {
        struct cache_plan *plan = sim->listed->pdata[i];
        cache_plan_hand_over(plan, sim->profile, sim->present->part);
        sim->ready->pdata[plan->block->index] = NULL;
    }
    g_ptr_array_set_size(sim->listed, 0);
    sim->present = core;
    if (core)
        list_plan(sim, core->undecided);
}

G_GNUC_NO_INLINE static void serve_requests(struct core *core)
{
    const struct last_cache ll = core->shared->ll;
    for (size_t i = 0; i < core->request_count; i++) {
        const struct request *request = &core->requests[i];
        request->misses->first_level += core->counts;
        request->misses->last_level +=
            last_cache_misses(&ll, request->first, request->last) & core->counts;
    }
    core->request_count = 0;
}

static inline void pass_on(struct core *core, program_address first, program_address last,
                           struct misses *misses)
{
    const struct last_cache *ll = &core->shared->ll;
    __builtin_prefetch(last_cache_set(ll, first >> ll->line_bits));
    core->requests[core->request_count++] = (struct request){first, last, misses};
    if (core->request_count == MOST_REQUESTS)
        serve_requests(core);
}

__attribute__((always_inline)) static inline void
make_touch(struct core *core, struct touch *touch, program_address first, program_address last)
{
    struct first_cache *cache = touch->kind == TOUCH_FETCH ? &core->i1 : &core->d1;
    uint64_t bit = touch->kind == TOUCH_FETCH ? CODE_BIT : 0;
    bool missed = false;
    if (G_LIKELY(core->is_usual)) {
        for (uint64_t line = (first | bit) >> USUAL_LINE_BITS;
             line <= (last | bit) >> USUAL_LINE_BITS; line++)
            core->guesses[line % GUESSES] = first_cache_use(cache, line, &missed);
    } else {
        missed = first_cache_misses(cache, first | bit, last | bit);
    }
    if (missed)
        pass_on(core, first, last, &touch->misses);
}

/* How many accesses of the span, from that at `address` on, lie wholly in its line. At least 1. */
static uint64_t accesses_in_line(const struct first_cache *cache, const struct stream_span *span,
                                 program_address address)
{
    uint64_t line = UINT64_C(1) << cache->line_bits;
    uint64_t before = address % line;
    if (before + span->size > line || span->stride == 0)
        return 1;
    uint64_t room = span->stride > 0 ? line - before - span->size : before;
    return 1 + room / (uint64_t)ABS(span->stride);
}

/* The spans take turns. Rounds that stay in the lines of the one before can only hit. */
static void run_in_turn(struct core *core, struct touch *touches, const struct stream_span *spans,
                        size_t count)
{
    for (uint64_t round = 0; round < spans[0].count;) {
        uint64_t alike = count <= core->d1.ways ? UINT64_MAX : 1;
        for (const struct stream_span *span = spans; span < spans + count; span++) {
            program_address address = span->address + round * (uint64_t)span->stride;
            make_touch(core, &touches[span->writes], address, address + span->size - 1);
            alike = MIN(alike, accesses_in_line(&core->d1, span, address));
        }
        round += alike;
    }
}

G_GNUC_NO_INLINE static void run_irregular(struct core *core, struct touch *touches,
                                           const stream_word *record)
{
    struct stream_span spans[STREAM_MAX_SPANS];
    size_t count = stream_spans(touches->block, record, spans);
    size_t together = touches->block->instructions[0].form->repeats ? count : 1;
    for (size_t i = 0; i < count; i += together)
        run_in_turn(core, touches, spans + i, together);
}

/* The two caches share the clock, which it returns. */
G_GNUC_NO_INLINE static uint64_t make_touches(struct core *core, struct cache_plan *plan,
                                              const struct probe *probe, const stream_word *record,
                                              uint64_t clock)
{
    struct touch *touch = plan_touches(plan) + probe->first_touch;
    core->i1.clock = core->d1.clock = clock;
    if (probe->touch_count == 0)
        run_irregular(core, touch, record);
    for (const struct touch *end = touch + probe->touch_count; touch < end; touch++) {
        program_address first = record[touch->word] + touch->offset;
        make_touch(core, touch, first, first + touch->last_byte);
    }
    return MAX(core->i1.clock, core->d1.clock);
}

static inline void decide(struct core *core, uint32_t *history, struct cache_plan *plan,
                          bool counts, program_address target)
{
    if (G_LIKELY(plan->prediction == PREDICT_DIRECTION))
        plan->last_branch.misses +=
            counts & predictor_misses_direction(&core->predictor, history, plan->last_branch.key,
                                                target != plan->end);
    else if (plan->prediction == PREDICT_TARGET)
        plan->last_branch.misses +=
            counts & predictor_misses_target(&core->predictor, plan->last_branch.key, target);
}

G_GNUC_NO_INLINE static struct cache_plan *prepare(struct cache_sim *sim,
                                                   const struct stream_block *block)
{
    void **plan = &sim->plans->pdata[block->index];
    if (!*plan)
        *plan = cache_plan_new(block, sim->present->i1.line_bits, sim->present->is_usual);
    list_plan(sim, *plan);
    return *plan;
}

__attribute__((always_inline)) static inline void
run_records(struct cache_sim *sim, struct stream_batch *batch, bool counts)
{
    struct core *core = sim->present;
    void *const *ready = sim->ready->pdata;
    struct cache_plan *undecided = core->undecided;
    uint32_t history = core->history;
    uint64_t clock = core->d1.clock;
    const struct stream_batch whole = *batch;
    const stream_word *record = whole.next;
    for (const stream_word *next; is_block_record(record, &whole); record = next) {
        next = record_after(record);
        struct cache_plan *plan = ready[record_block_index(record)];
        if (G_UNLIKELY(!plan))
            plan = prepare(sim, batch->blocks[record_block_index(record)]);
        decide(core, &history, undecided, counts, plan->address);
        undecided = plan;

        struct planned_branch *branch = plan_branches(plan);
        const struct probe *probe = plan->probes;
        do {
            program_address address = record[probe->word] + probe->offset;
            struct cache_way *way = core->guesses[(address >> USUAL_LINE_BITS) % GUESSES];
            /* Looking for the last byte's line in the first's set also rules out a crossing. */
            if (G_LIKELY(way->line == (address + probe->last_byte) >> USUAL_LINE_BITS))
                way->used_at = ++clock;
            else
                clock = make_touches(core, plan, probe, record, clock);
        } while ((const void *)++probe < (const void *)branch);
        for (size_t left = plan->branch_count; left > 0; left--, branch++)
            branch->misses += counts & predictor_misses_direction(&core->predictor, &history,
                                                                  branch->key, branch->taken);
    }
    batch->next = record;
    core->undecided = undecided;
    core->history = history;
    core->d1.clock = clock;
}

static void run(struct model *model, void *thread, struct stream_batch *batch)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    if (!is_block_record(batch->next, batch))
        return;
    block_table_for(sim->plans, batch);
    block_table_for(sim->ready, batch);
    switch_to(sim, core);
    /* A branch at a region's edge counts as its own batch did. */
    decide(core, &core->history, core->undecided, core->counts,
           stream_first_block(batch->blocks[record_block_index(batch->next)])->address);
    core->undecided = sim->no_branch;
    core->counts = batch->counted;
    if (batch->counted && batch->region != core->region) {
        switch_to(sim, NULL);
        core->region = batch->region;
        core->part = profile_part(sim->profile, core->thread, core->region);
        switch_to(sim, core);
    }
    if (core->counts)
        run_records(sim, batch, true);
    else
        run_records(sim, batch, false);
    serve_requests(core);
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    program_address target;
    if (event_settles_branch(event, &target)) {
        switch_to(sim, core);
        decide(core, &core->history, core->undecided, core->counts, target);
        core->undecided = sim->no_branch;
    } else if (!sim->sees_surroundings && event_leaves_region(event)) {
        core->undecided = sim->no_branch;
    }
}

static void *begin_thread(struct model *model, const struct stream_thread *thread, void *forker)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    const struct core *parent = forker;
    struct core *core = parent ? g_memdup2(parent, sizeof *core) : g_new0(struct core, 1);
    first_cache_init(&core->i1, &sim->caches[CACHE_I1], parent ? &parent->i1 : NULL);
    first_cache_init(&core->d1, &sim->caches[CACHE_D1], parent ? &parent->d1 : NULL);
    core->is_usual = first_cache_is_usual(&core->i1) && first_cache_is_usual(&core->d1);
    core->nowhere.line = UINT64_MAX;
    for (size_t i = 0; i < GUESSES; i++)
        core->guesses[i] = &core->nowhere;
    core->shared = shared_cache_join(sim->shared_caches, thread->process_index,
                                     &sim->caches[CACHE_LL], parent ? parent->shared : NULL);
    core->thread = core->part = thread->thread_index;
    core->region = NO_REGION;
    core->undecided = sim->no_branch;
    return core;
}

static void end_thread(struct model *model, void *thread)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    if (sim->present == core)
        switch_to(sim, NULL);
    shared_cache_leave(sim->shared_caches, core->shared);
    first_cache_clear(&core->i1);
    first_cache_clear(&core->d1);
    g_free(core);
}

static void hand_over(struct model *model)
{
    switch_to((struct cache_sim *)model, NULL);
}

static void finish(struct model *model)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    g_ptr_array_unref(sim->plans);
    g_ptr_array_unref(sim->listed);
    g_ptr_array_unref(sim->ready);
    g_hash_table_unref(sim->shared_caches);
    g_free(sim->no_branch);
    g_free(sim);
}

struct model *cache_sim_new(struct profile *profile, const struct cache_geometry *caches,
                            bool sees_surroundings)
{
    struct cache_sim *sim = g_new0(struct cache_sim, 1);
    sim->model = (struct model){begin_thread, run, note, end_thread, finish, hand_over};
    sim->profile = profile;
    memcpy(sim->caches, caches, sizeof sim->caches);
    sim->sees_surroundings = sees_surroundings;
    sim->plans = g_ptr_array_new_with_free_func(g_free);
    sim->shared_caches = shared_caches_new();
    sim->listed = g_ptr_array_new();
    sim->no_branch = g_new0(struct cache_plan, 1);
    sim->ready = g_ptr_array_new();
    return &sim->model;
}
