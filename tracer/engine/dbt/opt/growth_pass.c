/* Lets a graph that runs very often take in clones of what it leaves for: short callees, whose
 * returns become guesses, the targets of PLT stubs, and the tails that it shares with others. Each
 * saves jumps and counters, and a cloned indirect jump is predicted better. */
#include "dbt/cache/pages.h"
#include "merge_set.h"
#include "passes.h"

/* Shares of what enters a clone. What leaks out of an inlined callee returns without having been
 * called, which upsets the CPU's predictions of the returns after it. */
static const double least_inlined = 0.01, least_in_tail = 0.15, most_leaked = 0.02;
enum { TRUSTED_RUNS = 64 };

struct growth {
    struct graph *graph;
    struct cache *cache;
    const struct merge_set *merge_set;
    size_t originals, instruction_limit;
    bool tried[MOST_BLOCKS][WAY_COUNT];
};

/* The clones behind one edge. */
struct job {
    struct growth *growth;
    size_t first, instruction_limit;
    uint8_t returns_to; /* OUTSIDE unless it inlines a call */
    double least, leaked;
    bool open[MOST_BLOCKS]; /* the blocks between its start and the present one */
};

/* This graph's own clones have seen the branch in this context, so they know best. */
static void refine_share(const struct growth *growth, struct block *clone)
{
    uint64_t runs = 0, taken = 0;
    for (size_t i = 0; i < growth->merge_set->block_count; i++) {
        const struct merge_set_block *each = &growth->merge_set->blocks[i];
        if (each->block->address != clone->address)
            continue;
        runs += each->traffic.ways[WAY_THROUGH];
        taken += each->traffic.ways[WAY_TAKEN];
    }
    if (runs >= TRUSTED_RUNS)
        clone->taken_share = share_of(taken, runs);
}

static uint8_t find_block(const struct graph *graph, size_t first, size_t end,
                          program_address address)
{
    for (size_t i = first; i < end; i++)
        if (graph->blocks[i].address == address && (i > 0 || !(graph->entry.address & PAST_HOOK)))
            return (uint8_t)i;
    return OUTSIDE;
}

/* The old graph's blocks count as others', for a function that calls itself. */
static uint8_t add_clone(struct job *job, program_address address)
{
    struct graph *graph = job->growth->graph;
    size_t index = 0;
    const struct fragment *host = pages_find_profiled(
        job->growth->cache, (struct entry){address, graph->entry.variant}, &index);
    const struct block *block = host ? &host->blocks[index] : NULL;
    if (!host || graph->instruction_count + block->instructions > job->instruction_limit ||
        !graph_has_room(graph, 1, block->instructions, block->size))
        return OUTSIDE;
    size_t clone = graph->block_count;
    graph_copy_block(graph, block, host->bytes);
    graph->blocks[clone].is_clone = true;
    graph->blocks[clone].taken_share = block->taken_share;
    refine_share(job->growth, &graph->blocks[clone]);
    return (uint8_t)clone;
}

static void guess(struct graph *graph, size_t block, program_address target)
{
    graph->blocks[block].ending = ENDS_GUESSING;
    graph->plans[block].guess = target;
    graph->plans[block].expected.ways[WAY_ONWARD] = graph_runs(graph, block);
}

/* A jump through a word at a fixed address is a PLT stub's, as a rule. */
static void guess_jump(const struct growth *growth, size_t block)
{
    struct graph *graph = growth->graph;
    const struct ir_instruction *instruction = graph_last_instruction(graph, block);
    const struct instruction_form *form = instruction->form;
    program_address behind = instruction_end(graph, instruction), target = 0;
    if (form->flow != FLOW_INDIRECT_JUMP || !form->rip_relative || form->uses_fs ||
        g_hash_table_contains(growth->cache->promotion.unpredictable, GSIZE_TO_POINTER(behind)))
        return;
    memory_read(growth->cache->space->memory,
                behind + instruction_displacement(form, instruction_bytes(graph, instruction)),
                &target, sizeof target);
    if (target > 0 && target < USER_ADDRESS_LIMIT)
        guess(graph, block, target);
}

static void flow_on(struct job *job, size_t from, enum way way, double flow);

static void flow_through(struct job *job, size_t block, double flow)
{
    struct graph *graph = job->growth->graph;
    const struct instruction_form *last = graph_last_instruction(graph, block)->form;
    uint64_t *expected = graph->plans[block].expected.ways;
    double taken = is_conditional(&graph->blocks[block])
                       ? flow * graph->blocks[block].taken_share / UINT8_MAX
                       : 0;
    expected[WAY_THROUGH] += (uint64_t)flow;
    expected[WAY_ONWARD] += (uint64_t)(flow - taken);
    expected[WAY_TAKEN] += (uint64_t)taken;
    if (last->flow == FLOW_RETURN && job->returns_to != OUTSIDE && !last->immediate_size) {
        guess(graph, block, graph->blocks[job->returns_to].address);
        graph->blocks[block].onward = job->returns_to;
        graph->blocks[block].inlines = -1;
        return;
    }
    guess_jump(job->growth, block);
    bool taken_first = taken > flow / 2;
    job->open[block] = true;
    flow_on(job, block, taken_first ? WAY_TAKEN : WAY_ONWARD, MAX(taken, flow - taken));
    if (is_conditional(&graph->blocks[block]))
        flow_on(job, block, taken_first ? WAY_ONWARD : WAY_TAKEN, MIN(taken, flow - taken));
    job->open[block] = false;
}

static void flow_on(struct job *job, size_t from, enum way way, double flow)
{
    struct graph *graph = job->growth->graph;
    program_address address = graph_destination(graph, from, way);
    uint8_t *to = graph_successor(graph, from, way);
    uint8_t own = find_block(graph, 0, job->growth->originals, address);
    if (job->returns_to == OUTSIDE && own != OUTSIDE) {
        uint64_t *entered = &graph->plans[own].expected.ways[WAY_IN];
        *entered -= MIN(*entered, (uint64_t)flow);
        *to = own;
        return;
    }
    uint8_t clone = find_block(graph, job->first, graph->block_count, address);
    if (clone == OUTSIDE && address && flow >= job->least)
        clone = add_clone(job, address);
    if (clone == OUTSIDE || job->open[clone]) {
        job->leaked += flow;
        return;
    }
    *to = clone;
    if (flow >= job->least)
        flow_through(job, clone, flow);
}

static struct job begin_job(struct growth *growth, size_t instructions, uint8_t returns_to,
                            double least)
{
    const struct graph *graph = growth->graph;
    return (struct job){growth, graph->block_count,
                        MIN(growth->instruction_limit, graph->instruction_count + instructions),
                        returns_to, .least = least};
}

static void try_inlining(struct growth *growth, size_t block)
{
    struct graph *graph = growth->graph;
    size_t instructions = graph->instruction_count, size = graph->size;
    double calls = (double)graph_runs(graph, block);
    struct job job = begin_job(growth, growth->cache->tuning->most_inlined,
                               graph->blocks[block].onward, calls * least_inlined);
    if (job.returns_to == OUTSIDE || graph_last_instruction(graph, block)->form->flow != FLOW_CALL)
        return;
    graph->blocks[block].calls = false;
    flow_on(&job, block, WAY_ONWARD, calls);
    if (job.leaked <= calls * most_leaked) {
        graph->blocks[block].inlines = 1;
        return;
    }
    graph->block_count = job.first;
    graph->instruction_count = instructions;
    graph->size = size;
    graph->blocks[block].calls = true;
    graph->blocks[block].onward = job.returns_to;
}

static void add_tail(struct growth *growth, size_t block, enum way way)
{
    double flow = (double)graph_flow(growth->graph, block, way);
    struct job job =
        begin_job(growth, growth->cache->tuning->most_in_tail, OUTSIDE, flow * least_in_tail);
    guess_jump(growth, block);
    flow_on(&job, block, way, flow);
}

static bool is_candidate(const struct growth *growth, size_t block, enum way way)
{
    const struct block *each = &growth->graph->blocks[block];
    if (growth->tried[block][way] || (way == WAY_TAKEN && !is_conditional(each)))
        return false;
    return (each->calls && way == WAY_ONWARD) ||
           (!each->is_clone && *graph_successor(growth->graph, block, way) == OUTSIDE);
}

/* False if no edge is left that is taken so often. */
static bool grow_busiest(struct growth *growth, uint64_t often)
{
    const struct graph *graph = growth->graph;
    size_t block = OUTSIDE;
    enum way way = WAY_ONWARD;
    for (size_t i = 0; i < graph->block_count; i++) {
        for (enum way each = WAY_ONWARD; each <= WAY_TAKEN; each++) {
            if (graph_flow(graph, i, each) < often || !is_candidate(growth, i, each))
                continue;
            often = graph_flow(graph, i, each) + 1;
            block = i;
            way = each;
        }
    }
    if (block == OUTSIDE)
        return false;
    growth->tried[block][way] = true;
    if (graph->blocks[block].calls)
        try_inlining(growth, block);
    else
        add_tail(growth, block, way);
    return true;
}

void graph_grow(struct graph *graph, struct cache *cache, const struct merge_set *merge_set,
                uint64_t often)
{
    struct growth growth = {graph, cache, merge_set, graph->block_count,
                            .instruction_limit =
                                graph->instruction_count + cache->tuning->most_cloned};
    while (grow_busiest(&growth, often))
        continue;
}
