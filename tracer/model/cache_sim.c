/* --cache-sim: each thread has its own I1, D1 and predictor, and each process its own LL.
 *
 * A record's plan settles the usual case in place: a line is in the way where it was last seen. */
#include "cache_core.h"
#include "plan_compiler.h"

#include <string.h>

enum { RUNS_BEFORE_COMPILING = 4000 };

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
    struct code compiled;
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

static inline void decide(struct core *core, uint32_t *history, struct cache_plan *plan,
                          program_address target)
{
    if (G_LIKELY(plan->prediction == PREDICT_DIRECTION))
        core_predict_direction(core, history, &plan->last_branch, target != plan->end);
    else if (plan->prediction == PREDICT_TARGET)
        core_predict_target(core, &plan->last_branch, target);
}

G_GNUC_NO_INLINE static void prepare(struct cache_sim *sim, const struct stream_block *block)
{
    void **plan = &sim->plans->pdata[block->index];
    if (!*plan)
        *plan = cache_plan_new(block, &sim->present->i1, sim->present->is_usual);
    list_plan(sim, *plan);
}

/* All of a record but its last branch. plan_compiler.c writes the same as machine code. */
__attribute__((always_inline)) static inline struct core_state interpret(struct cache_sim *sim,
                                                                         struct cache_plan *plan,
                                                                         const stream_word *record,
                                                                         struct core_state state)
{
    struct core *core = sim->present;
    struct planned_branch *branch = plan_branches(plan);
    for (const struct probe *probe = plan->probes; (const void *)probe < (const void *)branch;
         probe++) {
        program_address address = record[probe->word] + probe->offset;
        struct cache_way *way = core->guesses[guess_index(address)];
        /* Looking for the last byte's line in the first's set also rules out a crossing. */
        if (G_LIKELY(way->line == (address + probe->last_byte) >> USUAL_LINE_BITS))
            way->used_at = ++state.clock;
        else
            state.clock = core_make_touches(core, record, probe, state.clock, plan);
    }
    for (size_t left = plan->branch_count; left > 0; left--, branch++)
        core_predict_direction(core, &state.history, branch, branch->taken);
    if (++plan->runs == RUNS_BEFORE_COMPILING && core->is_usual)
        plan->code = plan_compile(&sim->compiled, plan);
    return state;
}

/* A record that is about to be run. Several are looked up at once, so that the host's cache misses
 * overlap. */
struct upcoming {
    const stream_word *record;
    struct cache_plan *plan;
    plan_code *code;
    program_address address;
};

enum { MOST_UPCOMING = 64, PREFETCH_DISTANCE = 2, PREFETCHED_LINES = 3, HOST_LINE = 64 };

static size_t look_ahead(struct cache_sim *sim, struct upcoming *upcoming,
                         const struct stream_batch batch)
{
    void *const *ready = sim->ready->pdata;
    size_t count = 0;
    for (const stream_word *record = batch.next;
         count < MOST_UPCOMING && is_block_record(record, &batch); record = record_after(record)) {
        size_t index = record_block_index(record);
        if (G_UNLIKELY(!ready[index]))
            prepare(sim, batch.blocks[index]);
        struct cache_plan *plan = ready[index];
        upcoming[count++] = (struct upcoming){record, plan, plan->code, plan->address};
    }
    return count;
}

static inline void prefetch_plan(const struct upcoming *upcoming)
{
    const char *start =
        upcoming->code ? (const char *)upcoming->code : (const char *)upcoming->plan->probes;
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        __builtin_prefetch(start + line * HOST_LINE);
}

/* Runs all but the last, which only tells where the one before has gone. */
static struct core_state run_upcoming(struct cache_sim *sim, const struct upcoming *each,
                                      const struct upcoming *last, struct core_state state)
{
    struct core *core = sim->present;
    for (; each < last; each++) {
        prefetch_plan(MIN(each + PREFETCH_DISTANCE, last));
        if (each->code) {
            state = each->code(core, each->record, state, each[1].address);
        } else {
            state = interpret(sim, each->plan, each->record, state);
            decide(core, &state.history, each->plan, each[1].address);
        }
    }
    return state;
}

static void run_records(struct cache_sim *sim, struct stream_batch *batch)
{
    struct core *core = sim->present;
    struct core_state state = {core->history, core->d1.clock};
    struct upcoming upcoming[MOST_UPCOMING];
    size_t count = look_ahead(sim, upcoming, *batch);
    for (; count > 1; count = look_ahead(sim, upcoming, *batch)) {
        state = run_upcoming(sim, upcoming, upcoming + count - 1, state);
        batch->next = upcoming[count - 1].record;
    }
    if (count == 1) {
        core->undecided = upcoming->plan;
        state = interpret(sim, core->undecided, batch->next, state);
        batch->next = record_after(batch->next);
    }
    core->history = state.history;
    core->d1.clock = state.clock;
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
    decide(core, &core->history, core->undecided,
           stream_first_block(batch->blocks[record_block_index(batch->next)])->address);
    core->undecided = sim->no_branch;
    core->counts = batch->counted;
    if (batch->counted && batch->region != core->region) {
        switch_to(sim, NULL);
        core->region = batch->region;
        core->part = profile_part(sim->profile, core->thread, core->region);
        switch_to(sim, core);
    }
    run_records(sim, batch);
    core_serve_requests(core);
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    program_address target;
    if (event_settles_branch(event, &target)) {
        switch_to(sim, core);
        decide(core, &core->history, core->undecided, target);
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
    for (size_t i = 0; i < G_N_ELEMENTS(core->guesses); i++)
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
    plan_compiler_clear(&sim->compiled);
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
    plan_compiler_init(&sim->compiled);
    return &sim->model;
}
