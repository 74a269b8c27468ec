#include "merge_set.h"
#include "dbt/cache/links.h"

#include <stdlib.h>

/* A jump that goes further leads to another function. */
enum { NEAR = 1 << 15 };

static void add_member(struct merge_set *merge_set, struct fragment *graph,
                       const struct traffic *traffic)
{
    NEXT_IN(merge_set->members, merge_set->member_count) = graph;
    for (size_t i = 0; i < graph->block_count; i++) {
        const struct block *block = &graph->blocks[i];
        NEXT_IN(merge_set->blocks, merge_set->block_count) = (struct merge_set_block){
            graph, block, block->address - merge_set->members[0]->blocks->address, traffic[i]};
        merge_set->instruction_count += block->instructions;
        merge_set->size += block->size + 1U;
    }
}

void merge_set_begin(struct merge_set *merge_set, struct fragment *graph, const uint64_t *counters)
{
    struct traffic traffic[MOST_BLOCKS];
    fragment_derive(graph, counters, OUTSIDE, traffic);
    merge_set->member_count = merge_set->block_count = merge_set->instruction_count =
        merge_set->size = 0;
    add_member(merge_set, graph, traffic);
}

/* Merging a duplicated tail with its superblock would cut that in two. */
static bool has_duplicate(const struct fragment *graph, const struct fragment *tail)
{
    for (size_t i = 0; graph->is_hot && graph->record_count > 0 && i < graph->block_count; i++) {
        uint64_t offset = tail->blocks->address - graph->blocks[i].address;
        if (offset < graph->blocks[i].size && (offset > 0 || graph->blocks[i].continues))
            return true;
    }
    return false;
}

static bool can_join(const struct merge_set *merge_set, const struct fragment *graph)
{
    const struct fragment *first = merge_set->members[0];
    if (!graph->can_be_hot || graph->has_grown || graph->arena != first->arena ||
        graph->entry.address - first->blocks->address + NEAR >= (uint64_t)2 * NEAR ||
        (graph->is_hot && first->is_hot) || merge_set->member_count == MOST_MEMBERS ||
        has_duplicate(graph, first))
        return false;
    for (size_t i = 0; i < merge_set->member_count; i++)
        if (merge_set->members[i] == graph)
            return false;
    size_t instructions = merge_set->instruction_count, size = merge_set->size;
    for (size_t i = 0; i < graph->block_count; i++) {
        instructions += graph->blocks[i].instructions;
        size += graph->blocks[i].size + 1U;
    }
    return merge_set->block_count + graph->block_count <= MOST_OWN_BLOCKS &&
           instructions <= MOST_OWN_INSTRUCTIONS && size < MOST_BYTES;
}

static void consider(struct merge_set *merge_set, const struct entry_point *entry_point,
                     const uint64_t *counters, uint64_t least_runs)
{
    struct fragment *graph = fragment_host(entry_point->fragment);
    if (!can_join(merge_set, graph))
        return;
    struct traffic traffic[MOST_BLOCKS];
    fragment_derive(graph, counters, OUTSIDE, traffic);
    for (size_t i = 0; i < graph->block_count; i++) {
        if (graph->blocks[i].address == entry_point->entry.address &&
            traffic[i].ways[WAY_THROUGH] >= least_runs) {
            add_member(merge_set, graph, traffic);
            return;
        }
    }
}

void merge_set_add_neighbours(struct merge_set *merge_set, const struct cache *cache,
                              const uint64_t *counters, uint64_t least_runs)
{
    for (size_t next = 0; next < merge_set->member_count; next++) {
        const struct fragment *member = merge_set->members[next];
        for (uint32_t i = 0; i < member->exit_count; i++) {
            const struct exit *exit = cache_exit(cache, member->first_exit + i);
            if (exit->linked && exit->entry_kind != ENTRY_BY_CALL)
                consider(merge_set, cache_find(cache, exit_target(exit)), counters, least_runs);
        }
    }
}

/* A block comes before its clones. */
static int by_distance(const void *one, const void *other)
{
    const struct merge_set_block *a = one, *b = other;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->block->is_clone, b->block->is_clone);
}

static void add_block(struct graph *graph, const struct merge_set_block *own, struct traffic sum,
                      bool drops_unused)
{
    const struct block *old = own->block;
    uint64_t runs = sum.ways[WAY_THROUGH];
    if (drops_unused && graph->block_count > 0 && !runs && !old->has_run)
        return;
    struct block *block = &graph->blocks[graph->block_count];
    if (!is_conditional(old))
        sum = (struct traffic){{[WAY_THROUGH] = runs, [WAY_ONWARD] = runs}};
    graph_copy_block(graph, old, own->member->bytes)->expected = sum;
    block->has_run = runs || old->has_run;
    block->taken_share = runs ? share_of(sum.ways[WAY_TAKEN], runs) : old->taken_share;
}

static uint8_t kinds_in_use(const struct entry_point *entry_point)
{
    unsigned kinds = 0;
    for (enum entry_kind kind = ENTRY_BY_CALL; kind <= ENTRY_BY_LOOKUP; kind++)
        kinds |= (entry_point->starts[kind] != 0) << kind;
    return (uint8_t)(kinds | (entry_point->incoming != NO_EXIT) << ENTRY_BY_JUMP);
}

/* What has run more often than its predecessors account for has come from outside. */
static void find_entry_points(struct graph *graph, const struct cache *cache)
{
    size_t blocks = graph->block_count;
    for (size_t i = 0; i < blocks; i++)
        graph->plans[i].expected.ways[WAY_IN] = graph_runs(graph, i);
    for (size_t i = 0; i < blocks; i++) {
        for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
            size_t to = block_successor(&graph->blocks[i], way);
            uint64_t *entered = to == OUTSIDE ? NULL : &graph->plans[to].expected.ways[WAY_IN];
            if (entered)
                *entered -= MIN(*entered, graph_flow(graph, i, way));
        }
    }
    for (size_t i = 0; i < blocks; i++) {
        struct block_plan *plan = &graph->plans[i];
        struct entry entry = {graph->blocks[i].address, graph->entry.variant};
        const struct entry_point *entry_point =
            i == 0 || plan->expected.ways[WAY_IN] ? cache_find(cache, entry) : NULL;
        plan->wants_entry_point = entry_point;
        plan->entry_kinds = entry_point ? kinds_in_use(entry_point) : 0;
    }
}

void merge_set_gather(struct merge_set *merge_set, const struct cache *cache, bool drops_unused,
                      struct graph *graph)
{
    qsort(merge_set->blocks, merge_set->block_count, sizeof *merge_set->blocks, by_distance);
    graph_begin(graph, merge_set->members[0]->entry);
    const struct merge_set_block *end = merge_set->blocks + merge_set->block_count;
    for (const struct merge_set_block *own = merge_set->blocks, *copy = own; own < end;
         own = copy) {
        struct traffic sum = {0};
        for (; copy < end && copy->distance == own->distance; copy++)
            for (enum way way = 0; way < WAY_IN; way++)
                sum.ways[way] += copy->traffic.ways[way];
        if (!own->block->is_clone)
            add_block(graph, own, sum, drops_unused);
    }
    graph_connect(graph);
    find_entry_points(graph, cache);
}
