/* --cache-sim: each thread has its own I1, D1 and predictor, and each process its own LL.
 *
 * A record's plan settles the usual case in place: a line is in the way where it was last seen. */
#include "plan_runner.h"

#include <string.h>

struct cache_sim {
    struct model model;
    struct profile *profile;
    struct cache_geometry caches[CACHE_LEVELS];
    bool sees_surroundings;
    struct plan_runner *runner;
    GHashTable *shared_caches;
    /* Plans are shared, so their misses go to the profile whenever another thread's turn comes. */
    struct core *present;
    GPtrArray *missed;
};

static void switch_to(struct cache_sim *sim, struct core *core)
{
    if (sim->present == core)
        return;
    for (uint32_t i = 0; i < sim->missed->len; i++)
        touch_hand_over(sim->missed->pdata[i], sim->profile, sim->present->part);
    g_ptr_array_set_size(sim->missed, 0);
    sim->present = core;
}

static void decide(struct cache_sim *sim, struct core *core, program_address target)
{
    switch_to(sim, core);
    if (core->undecided)
        core_decide(core, g_steal_pointer(&core->undecided), target);
}

static void run(struct model *model, void *thread, struct stream_batch *batch)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    if (!is_block_record(batch->next, batch))
        return;
    /* A branch at a region's edge counts as its own batch did. */
    decide(sim, core, stream_first_block(batch->blocks[record_block_index(batch->next)])->address);
    core->counts = batch->counted;
    if (batch->counted && batch->region != core->region) {
        switch_to(sim, NULL);
        core->region = batch->region;
        core->part = profile_part(sim->profile, core->thread, core->region);
        switch_to(sim, core);
    }
    plan_runner_run(core, batch);
    core_serve_requests(core);
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    program_address target;
    if (event_settles_branch(event, &target))
        decide(sim, core, target);
    else if (!sim->sees_surroundings && event_leaves_region(event))
        core->undecided = NULL;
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
    core->undecided = NULL;
    core->runner = sim->runner;
    core->missed = sim->missed;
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
    plan_runner_free(sim->runner);
    g_ptr_array_unref(sim->missed);
    g_hash_table_unref(sim->shared_caches);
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
    sim->runner = plan_runner_new();
    sim->shared_caches = shared_caches_new();
    sim->missed = g_ptr_array_new();
    return &sim->model;
}
