/* --cache-sim: each thread has its own I1, D1 and predictor, and each process its own LL.
 *
 * The inner loop runs once for every block that the program runs, so it settles the usual case in
 * place: the line is already the latest of its set, and nothing changes. */
#include "cache_plan.h"
#include "predictor.h"

#include <string.h>

struct process_cache {
    struct cache ll;
    uint32_t process;
    unsigned threads;
};

struct core {
    struct cache i1, d1;
    struct process_cache *shared;
    uint32_t thread;
    /* The block whose last instruction has gone nobody yet knows where. */
    struct cache_plan *undecided;
    bool undecided_counts;
    bool counts;
    struct predictor predictor;
};

struct cache_sim {
    struct model model;
    struct profile *profile;
    struct cache_geometry caches[CACHE_LEVELS];
    bool sees_surroundings;
    GPtrArray *plans;      /* by block */
    GHashTable *processes; /* struct process_cache, by the profile's index */
    /* Plans are shared, so their misses go to the profile whenever another thread's turn comes. */
    struct core *present;
    GPtrArray *listed;
    struct cache_plan *no_branch; /* is undecided where no block is */
};

static void list_plan(struct cache_sim *sim, struct cache_plan *plan)
{
    if (plan->listed)
        return;
    plan->listed = true;
    g_ptr_array_add(sim->listed, plan);
}

static void switch_to(struct cache_sim *sim, struct core *core)
{
    if (sim->present == core)
        return;
    for (uint32_t i = 0; i < sim->listed->len; i++) {
        struct cache_plan *plan = sim->listed->pdata[i];
        cache_plan_hand_over(plan, sim->profile, sim->present->thread);
        plan->listed = false;
    }
    g_ptr_array_set_size(sim->listed, 0);
    sim->present = core;
    if (core)
        list_plan(sim, core->undecided);
}

G_GNUC_NO_INLINE static void touch_lines(const struct core *core, const struct cache *first_level,
                                         program_address address, uint32_t last_byte,
                                         struct misses *misses)
{
    if (!cache_misses(first_level, address, address + last_byte))
        return;
    misses->first_level += core->counts;
    misses->last_level +=
        cache_misses(&core->shared->ll, address, address + last_byte) & core->counts;
}

/* How many accesses of the span, from that at `address` on, lie wholly in its line. At least 1. */
static uint64_t accesses_in_line(const struct cache *cache, const struct stream_span *span,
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
static void run_in_turn(const struct core *core, struct cache_plan *plan,
                        const struct stream_span *spans, size_t count)
{
    for (uint64_t round = 0; round < spans[0].count;) {
        uint64_t alike = count <= core->d1.ways ? UINT64_MAX : 1;
        for (const struct stream_span *span = spans; span < spans + count; span++) {
            program_address address = span->address + round * (uint64_t)span->stride;
            touch_lines(core, &core->d1, address, span->size - 1,
                        plan_misses(plan, &plan->touches[span->writes]));
            alike = MIN(alike, accesses_in_line(&core->d1, span, address));
        }
        round += alike;
    }
}

static void run_irregular(const struct core *core, struct cache_plan *plan,
                          const stream_word *record)
{
    struct stream_span spans[STREAM_MAX_SPANS];
    size_t count = stream_spans(plan->block, record, spans);
    size_t together = plan->block->instructions[0].form->repeats ? count : 1;
    for (size_t i = 0; i < count; i += together)
        run_in_turn(core, plan, spans + i, together);
}

static inline void run_accesses(const struct core *core, const struct cache *d1,
                                struct cache_plan *plan, const struct touch *from,
                                const struct touch *to, const stream_word *record)
{
    for (const struct touch *access = from; access < to; access++) {
        program_address address = record[access->word] + access->offset;
        uint64_t first = address >> d1->line_bits;
        uint64_t last = (address + access->last_byte) >> d1->line_bits;
        if (G_UNLIKELY(d1->lines[(first & (d1->sets - 1)) * d1->ways] != first || first != last))
            touch_lines(core, &core->d1, address, access->last_byte, plan_misses(plan, access));
    }
}

/* Fetches and accesses must reach LL in the program's order, wherever the engine ends blocks. */
G_GNUC_NO_INLINE static void run_in_order(const struct core *core, struct cache_plan *plan,
                                          const stream_word *record)
{
    const struct touch *fetches = plan->touches + plan->access_count;
    const struct touch *done = plan->touches;
    for (const struct touch *fetch = fetches; fetch < fetches + plan->fetch_count; fetch++) {
        program_address last = fetch->offset + fetch->last_byte;
        if (!cache_misses(&core->i1, fetch->offset, last))
            continue;
        const struct touch *due = done;
        while (due < fetches && due->instruction < fetch->instruction)
            due++;
        run_accesses(core, &core->d1, plan, done, due, record);
        done = due;
        struct misses *misses = plan_misses(plan, fetch);
        misses->first_level += core->counts;
        misses->last_level += cache_misses(&core->shared->ll, fetch->offset, last) & core->counts;
    }
    if (plan->irregular)
        run_irregular(core, plan, record);
    else
        run_accesses(core, &core->d1, plan, done, fetches, record);
}

static inline bool is_latest(const struct cache *cache, uint64_t line)
{
    return cache->lines[(line & (cache->sets - 1)) * cache->ways] == line;
}

static inline bool code_is_latest(const struct cache *i1, const struct cache_plan *plan)
{
    uint64_t first = plan->address >> i1->line_bits;
    uint64_t last = (plan->address + plan->size - 1) >> i1->line_bits;
    return (int)is_latest(i1, first) & is_latest(i1, last) & (last - first < 2) & !plan->irregular;
}

static inline void decide(struct predictor *predictor, struct cache_plan *plan, bool counts,
                          program_address target)
{
    if (plan->prediction == PREDICT_DIRECTION)
        plan->branch_misses +=
            counts & predictor_misses_direction(predictor, plan->branch_key,
                                                target != plan->address + plan->size);
    else if (plan->prediction == PREDICT_TARGET)
        plan->branch_misses +=
            counts & predictor_misses_target(predictor, plan->branch_key, target);
}

G_GNUC_NO_INLINE static struct cache_plan *prepare(struct cache_sim *sim,
                                                   const struct stream_block *block)
{
    void **plan = &sim->plans->pdata[block->index];
    if (!*plan)
        *plan = cache_plan_new(block, sim->present->i1.line_bits);
    list_plan(sim, *plan);
    return *plan;
}

static void run(struct model *model, void *thread, struct stream_batch *batch)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    switch_to(sim, core);
    core->counts = batch->counted;

    void *const *plans = block_table_for(sim->plans, batch);
    const struct cache i1 = core->i1;
    const struct cache d1 = core->d1;
    struct cache_plan *undecided = core->undecided;
    bool undecided_counts = core->undecided_counts;
    struct stream_batch rest = *batch;
    for (const struct stream_block *block; (block = stream_next(&rest));) {
        struct cache_plan *plan = plans[record_block_index(rest.record)];
        if (G_UNLIKELY(!plan || !plan->listed))
            plan = prepare(sim, block);
        decide(&core->predictor, undecided, undecided_counts, plan->address);
        undecided = plan;
        undecided_counts = rest.counted;
        if (G_LIKELY(code_is_latest(&i1, plan)))
            run_accesses(core, &d1, plan, plan->touches, plan->touches + plan->access_count,
                         rest.record);
        else
            run_in_order(core, plan, rest.record);
    }
    *batch = rest;
    core->undecided = undecided;
    core->undecided_counts = undecided_counts;
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    if (event->kind == STREAM_HANDLER_ENTERED) {
        switch_to(sim, core);
        decide(&core->predictor, core->undecided, core->undecided_counts, event->interrupted_rip);
        core->undecided = sim->no_branch;
    } else if (!sim->sees_surroundings &&
               (event->kind == STREAM_REGION_CLOSED || event->kind == STREAM_GAP)) {
        core->undecided = sim->no_branch;
    }
}

static struct process_cache *join_process(struct cache_sim *sim, uint32_t process,
                                          const struct core *parent)
{
    struct process_cache *shared = g_hash_table_lookup(sim->processes, &process);
    if (!shared) {
        shared = g_new0(struct process_cache, 1);
        shared->ll = cache_new(&sim->caches[CACHE_LL], parent ? &parent->shared->ll : NULL);
        shared->process = process;
        g_hash_table_insert(sim->processes, &shared->process, shared);
    }
    shared->threads++;
    return shared;
}

static void *begin_thread(struct model *model, const struct stream_thread *thread, void *forker)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    const struct core *parent = forker;
    struct core *core = parent ? g_memdup2(parent, sizeof *core) : g_new0(struct core, 1);
    core->i1 = cache_new(&sim->caches[CACHE_I1], parent ? &parent->i1 : NULL);
    core->d1 = cache_new(&sim->caches[CACHE_D1], parent ? &parent->d1 : NULL);
    core->shared = join_process(sim, thread->process_index, parent);
    core->thread = thread->thread_index;
    core->undecided = sim->no_branch;
    return core;
}

static void end_thread(struct model *model, void *thread)
{
    struct cache_sim *sim = (struct cache_sim *)model;
    struct core *core = thread;
    if (sim->present == core)
        switch_to(sim, NULL);
    if (--core->shared->threads == 0) {
        g_hash_table_remove(sim->processes, &core->shared->process);
        cache_clear(&core->shared->ll);
        g_free(core->shared);
    }
    cache_clear(&core->i1);
    cache_clear(&core->d1);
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
    g_hash_table_unref(sim->processes);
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
    sim->processes = g_hash_table_new(g_int_hash, g_int_equal);
    sim->listed = g_ptr_array_new();
    sim->no_branch = g_new0(struct cache_plan, 1);
    sim->no_branch->listed = true;
    return &sim->model;
}
