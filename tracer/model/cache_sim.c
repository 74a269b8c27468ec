/* --cache-sim: each thread has its own I1, D1 and predictor, and each process its own LL.
 *
 * The inner loop runs once for every record, so it settles the usual case in place: a line is in
 * the way where it was last seen. */
#include "cache_core.h"
#include "plan_compiler.h"

#include <string.h>

enum { RUNS_BEFORE_COMPILING = 2000 };

/* A plan that has been compiled is run from this alone. */
struct ready_plan {
    program_address address;
    plan_code *code;
    struct cache_plan *plan;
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
    GArray *ready;                /* struct ready_plan by block; all 0 unless its plan is listed */
    struct cache_plan *no_branch; /* is undecided where no block is */
    struct code compiled;
};

static struct ready_plan *ready_plan_of(const struct cache_sim *sim, const struct cache_plan *plan)
{
    return &g_array_index(sim->ready, struct ready_plan, plan->block->index);
}

static void list_plan(struct cache_sim *sim, struct cache_plan *plan)
{
    if (!plan->block || ready_plan_of(sim, plan)->plan)
        return;
    *ready_plan_of(sim, plan) = (struct ready_plan){plan->address, plan->code, plan};
    g_ptr_array_add(sim->listed, plan);
}

static void switch_to(struct cache_sim *sim, struct core *core)
{
    if (sim->present == core)
        return;
    for (uint32_t i = 0; i < sim->listed->len; i++) {
        struct cache_plan *plan = sim->listed->pdata[i];
        cache_plan_hand_over(plan, sim->profile, sim->present->part);
        *ready_plan_of(sim, plan) = (struct ready_plan){0};
    }
    g_ptr_array_set_size(sim->listed, 0);
    sim->present = core;
    if (core)
        list_plan(sim, core->undecided);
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

G_GNUC_NO_INLINE static void prepare(struct cache_sim *sim, const struct stream_block *block)
{
    void **plan = &sim->plans->pdata[block->index];
    if (!*plan)
        *plan = cache_plan_new(block, &sim->present->i1, sim->present->is_usual);
    list_plan(sim, *plan);
}

/* All of a record but its last branch. plan_compiler.c writes the same as machine code. */
static struct core_state interpret(struct cache_sim *sim, struct cache_plan *plan,
                                   const stream_word *record, struct core_state state)
{
    struct core *core = sim->present;
    for (const struct probe *probe = plan->probes; probe < plan->probes + plan->probe_count;
         probe++) {
        program_address address = record[probe->word] + probe->offset;
        struct cache_way *way = core->guesses[guess_index(address)];
        /* Looking for the last byte's line in the first's set also rules out a crossing. */
        if (G_LIKELY(way->line == (address + probe->last_byte) >> USUAL_LINE_BITS))
            way->used_at = ++state.clock;
        else
            state.clock = core_make_touches(core, record, probe, state.clock, plan);
    }
    struct planned_branch *branch = plan_branches(plan);
    for (size_t left = plan->branch_count; left > 0; left--, branch++)
        branch->misses +=
            core->counts & predictor_misses_direction(&core->predictor, &state.history, branch->key,
                                                      branch->taken);
    if (++plan->runs == RUNS_BEFORE_COMPILING && core->is_usual)
        ready_plan_of(sim, plan)->code = plan->code = plan_compile(&sim->compiled, plan);
    return state;
}

/* Runs records for as long as their plans are compiled and it is known where they have gone. */
static const stream_word *run_compiled(struct cache_sim *sim, const stream_word *record,
                                       const struct stream_batch *batch, struct core_state *state)
{
    const struct ready_plan *all = (const void *)sim->ready->data;
    for (plan_code *code = all[record_block_index(record)].code; code;) {
        const stream_word *next = record_after(record);
        if (G_UNLIKELY(!is_block_record(next, batch)))
            break;
        const struct ready_plan following = all[record_block_index(next)];
        if (G_UNLIKELY(!following.plan))
            break;
        __builtin_prefetch((const void *)following.code);
        *state = code(sim->present, record, *state, following.address);
        record = next;
        code = following.code;
    }
    return record;
}

static inline void prefetch_plan(const struct ready_plan *ready, const stream_word *record,
                                 const struct stream_batch *batch)
{
    if (!is_block_record(record, batch))
        return;
    const struct ready_plan *next = &ready[record_block_index(record)];
    const char *start = next->code ? (const char *)next->code : (const char *)next->plan;
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
    __builtin_prefetch(start + 128);
}

static void run_records(struct cache_sim *sim, struct stream_batch *batch)
{
    struct core *core = sim->present;
    struct core_state state = {core->history, core->d1.clock};
    const struct stream_batch whole = *batch;
    const struct ready_plan *ready = (const void *)sim->ready->data;
    const stream_word *record = whole.next;
    for (; is_block_record(record, &whole); record = record_after(record)) {
        size_t index = record_block_index(record);
        if (G_UNLIKELY(!ready[index].plan))
            prepare(sim, whole.blocks[index]);
        decide(core, &state.history, core->undecided, core->counts, ready[index].address);
        if (ready[index].code)
            record = run_compiled(sim, record, &whole, &state);
        core->undecided = ready[record_block_index(record)].plan;
        prefetch_plan(ready, record_after(record), &whole);
        state = interpret(sim, core->undecided, record, state);
    }
    batch->next = record;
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
    g_array_set_size(sim->ready, sim->plans->len);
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
    g_array_unref(sim->ready);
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
    sim->ready = g_array_new(false, true, sizeof(struct ready_plan));
    plan_compiler_init(&sim->compiled);
    return &sim->model;
}
