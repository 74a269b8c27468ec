#include "plan_runner.h"
#include "plan_compiler.h"

enum { RUNS_BEFORE_COMPILING = 1500, PREFETCHED_WORDS = 24 };

struct plan_runner {
    GPtrArray *plans; /* by block */
    struct stream_batch batch;
    const stream_word *prefetched; /* the records before this have had their plans asked for */
    struct plan_compiler *compiler;
};

static struct cache_plan *new_plan(const struct core *core, const struct stream_block *block)
{
    struct cache_plan *plan = cache_plan_new(block, &core->i1, core->is_usual);
    plan->countdown = RUNS_BEFORE_COMPILING;
    return plan;
}

static inline struct cache_plan *plan_of(const struct core *core, const stream_word *record)
{
    size_t index = record_block_index(record);
    void **plan = &core->runner->plans->pdata[index];
    return G_LIKELY(*plan) ? *plan : (*plan = new_plan(core, core->runner->batch.blocks[index]));
}

/* All of a record but its last branch. plan_compiler.c writes the same as machine code. */
static inline void interpret(struct core *core, const struct cache_plan *plan)
{
    const stream_word *record = core->record;
    const struct planned_branch *branch = plan_branches(plan);
    for (const struct probe *probe = plan->probes; (const void *)probe < (const void *)branch;
         probe++) {
        program_address address = record[probe->word] + probe->offset;
        struct cache_way *way = core->guesses[guess_index(address)];
        /* Looking for the last byte's line in the first's set also rules out a crossing. */
        if (G_LIKELY(way->line == (address + probe->last_byte) >> USUAL_LINE_BITS))
            way->used_at = ++core->clock;
        else
            core_make_touches(core, probe);
    }
    for (size_t left = plan->branch_count; left > 0; left--, branch++)
        core_predict(core, branch, branch->outcome);
}

/* Asks the host for the plans of many records at once, so that its misses overlap. */
G_GNUC_NO_INLINE static void prefetch_plans(struct plan_runner *runner, const stream_word *record)
{
    enum { RECORDS = 16, LINES = 3, HOST_LINE = 64 };
    for (size_t i = 0; i < RECORDS && is_block_record(record, &runner->batch); i++) {
        uintptr_t plan = (uintptr_t)runner->plans->pdata[record_block_index(record)]; /* or 0 */
#pragma GCC unroll 4
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch((const void *)(plan + line * HOST_LINE));
        record = record_after(record);
    }
    runner->prefetched = record;
}

static const uint8_t *run_uncompiled(struct core *core, struct cache_plan *undecided)
{
    struct plan_runner *runner = core->runner;
    for (; is_block_record(core->record, &runner->batch);
         core->record = record_after(core->record)) {
        struct cache_plan *plan = plan_of(core, core->record);
        if (undecided)
            core_decide(core, undecided, plan->address);
        if (undecided && G_UNLIKELY(--undecided->countdown == 0) && core->is_usual)
            plan_compiler_note_successor(runner->compiler, undecided, plan);
        if (plan->code)
            return plan->code;
        if (G_UNLIKELY(runner->prefetched < core->record + PREFETCHED_WORDS))
            prefetch_plans(runner, MAX(runner->prefetched, core->record));
        interpret(core, plan);
        undecided = plan;
    }
    core->undecided = undecided;
    return NULL;
}

void plan_runner_run(struct core *core, struct stream_batch *batch)
{
    struct plan_runner *runner = core->runner;
    block_table_for(runner->plans, batch);
    runner->batch = *batch;
    core->record = runner->prefetched = batch->next;
    const uint8_t *code = run_uncompiled(core, NULL);
    if (code)
        plan_compiler_enter(runner->compiler, core, batch->end, code);
    batch->next = core->record;
}

struct plan_runner *plan_runner_new(void)
{
    struct plan_runner *runner = g_new0(struct plan_runner, 1);
    runner->plans = g_ptr_array_new_with_free_func(g_free);
    runner->compiler = plan_compiler_new(run_uncompiled);
    return runner;
}

void plan_runner_free(struct plan_runner *runner)
{
    plan_compiler_free(runner->compiler);
    g_ptr_array_unref(runner->plans);
    g_free(runner);
}
