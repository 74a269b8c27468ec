#include "collection.h"
#include "core/core.h"
#include "dbt/cache/dump.h"
#include "running_total.h"

#include <string.h>

struct address_range next_touched_counters(const struct cache *cache, const struct bank *bank,
                                           size_t from)
{
    const size_t size = sizeof(uint64_t);
    struct address_range bytes = {0};
    if (from < cache->counters)
        bytes = areas_next_touched(&cache->areas, &bank->area, from * size);
    return (struct address_range){bytes.start / size, MIN(bytes.end / size, cache->counters)};
}

static bool is_idle(const struct fragment *fragment)
{
    return variant_outer(fragment->entry.variant) == VARIANT_IDLE;
}

typedef void fragment_visitor(struct fragment *fragment, uint64_t *counters, void *user_data);

/* Visits each fragment whose counters in the bank are not all zero. */
static void for_each_run(const struct cache *cache, const struct bank *bank,
                         fragment_visitor *visit, void *user_data)
{
    uint64_t *counters = bank->counters;
    size_t next = 0;
    for (struct address_range touched;
         touched = next_touched_counters(cache, bank, next), touched.start < touched.end;)
        for (next = touched.start; next < touched.end; next++) {
            struct fragment *fragment =
                counters[next] && next < cache->owners->len ? cache->owners->pdata[next] : NULL;
            if (!fragment)
                continue;
            visit(fragment, counters, user_data);
            next = fragment->first_counter + fragment->counter_count - 1U;
        }
}

struct collection {
    struct cache *cache;
    struct thread *thread;
    const struct bank *bank;
    uint32_t part; /* the profile's, or NO_PART until it is needed */
    uint64_t instructions, excluded, idle;
};

#define NO_PART UINT32_MAX

static uint32_t part_of(struct collection *collection)
{
    const struct thread *thread = collection->thread;
    if (collection->part == NO_PART)
        collection->part =
            profile_part(thread->engine->profile, thread->profile_index, collection->bank->region);
    return collection->part;
}

/* For the first `size` bytes of a block, which are so many instructions. */
static void record(struct collection *collection, const struct fragment *fragment,
                   struct block *block, size_t size, unsigned instructions,
                   const struct block_counts *counts)
{
    struct profile *profile = collection->thread->engine->profile;
    if (size == 0 || !(counts->runs || counts->iterations))
        return;
    const struct origin *origin =
        &g_array_index(collection->cache->origins, struct origin, block->origin);
    uint64_t *sum = is_idle(fragment) ? &collection->idle
                    : origin->is_excluded || variant_is_excluded(fragment->entry.variant)
                        ? &collection->excluded
                        : &collection->instructions;
    *sum += counts->runs * instructions;
    if (sum != &collection->instructions || !context_of(collection->thread)->is_counted)
        return;
    bool is_whole = size == block->size;
    uint32_t index = is_whole && block->in_profile
                         ? block->in_profile - 1
                         : profile_add_block(profile, origin->object, block->address - origin->bias,
                                             fragment->bytes + block->at, size);
    if (is_whole)
        block->in_profile = index + 1;
    profile_count(profile, part_of(collection), index, counts);
}

static void empty_fragment(struct collection *collection, const struct fragment *fragment,
                           uint64_t *counters, size_t stopped)
{
    struct traffic traffic[MOST_BLOCKS];
    fragment_derive(fragment, counters, stopped, traffic);
    if (fragment->is_dumped)
        dump_counts(collection->cache, fragment, counters, traffic);
    for (size_t i = 0; i < fragment->block_count; i++) {
        struct block *block = &fragment->blocks[i];
        struct block_counts counts = {.runs = traffic[i].ways[WAY_THROUGH]};
        if (block->ending == ENDS_REPEATING)
            counts.iterations = counters[fragment->first_counter + block->iterations];
        else if (is_conditional(block))
            counts.taken = traffic[i].ways[WAY_TAKEN];
        record(collection, fragment, block, block->size, block->instructions, &counts);
    }
    for (; fragment; fragment = fragment->side_entry) {
        memset(counters + fragment->first_counter, 0, fragment->counter_count * sizeof *counters);
        running_total_note_change(collection->cache, context_of(collection->thread), fragment);
    }
}

static void collect_fragment(struct fragment *fragment, uint64_t *counters, void *user_data)
{
    struct collection *collection = user_data;
    struct thread_context *context = context_of(collection->thread);
    context->was_in_region |= fragment->opens_region;
    if (fragment->opens_region && context->is_counted && collection->bank->region != NO_REGION)
        regions_counts(collection->thread->engine, collection->bank->region)->calls +=
            counters[fragment->first_counter];
    if (is_idle(fragment) && !fragment->opens_region)
        return;

    struct fragment *graph = fragment_host(fragment);
    if (graph->was_collected)
        fragment_keep_derivation(collection->cache, graph);
    graph->was_collected = true;
    empty_fragment(collection, graph, counters, OUTSIDE);
}

static void finish(struct collection *collection)
{
    struct thread *thread = collection->thread;
    if (context_of(thread)->is_counted)
        regions_add_instructions(thread, collection->bank->region, collection->instructions);
    if (context_of(thread)->is_counted && collection->excluded)
        profile_count_excluded(thread->engine->profile, part_of(collection), collection->excluded);
    thread->completed += collection->instructions + collection->excluded + collection->idle;
    if (thread->has_budget)
        thread->budget -= MIN(thread->budget, collection->instructions);
}

void collect_bank(struct cache *cache, struct thread *thread, const struct bank *bank)
{
    SPEND_TIME_ON(cache->diagnostics, PURPOSE_COLLECTING);
    struct collection collection = {cache, thread, bank, .part = NO_PART};
    for_each_run(cache, bank, collect_fragment, &collection);
    finish(&collection);
    running_total_update(cache, thread);
}

void collect_counts(struct cache *cache, struct thread *thread)
{
    const struct thread_context *context = context_of(thread);
    for (guint i = 0; i < context->banks->len; i++)
        collect_bank(cache, thread, context_bank(context, i));
}

static unsigned instructions_in(const uint8_t *bytes, size_t size)
{
    unsigned instructions = 0;
    for (size_t at = 0; at < size; instructions++)
        at += decode(bytes + at, size - at)->length;
    return instructions;
}

void collect_prefix(struct cache *cache, struct thread *thread, const struct fragment *fragment,
                    const struct block *block, size_t at)
{
    const struct bank *bank = context_bank_for(context_of(thread), fragment);
    struct collection collection = {cache, thread, bank, .part = NO_PART};
    size_t stopped = (size_t)(block - fragment->blocks);
    empty_fragment(&collection, fragment, bank->counters, stopped);
    record(&collection, fragment, &fragment->blocks[stopped], at - block->at,
           instructions_in(fragment->bytes + block->at, at - block->at),
           &(struct block_counts){.runs = 1});
    finish(&collection);
}

struct estimate {
    bool of_idle;
    uint64_t instructions;
};

static void add_estimate(struct fragment *fragment, uint64_t *counters, void *user_data)
{
    struct estimate *estimate = user_data;
    if (is_idle(fragment) != estimate->of_idle ||
        (variant_is_excluded(fragment->entry.variant) && !estimate->of_idle))
        return;
    struct traffic traffic[MOST_BLOCKS];
    fragment_derive(fragment, counters, OUTSIDE, traffic);
    for (size_t i = 0; i < fragment->block_count; i++)
        estimate->instructions += traffic[i].ways[WAY_THROUGH] * fragment->blocks[i].instructions;
}

uint64_t estimate_uncollected(const struct cache *cache, const struct thread_context *context)
{
    struct estimate estimate = {.of_idle = false};
    for (guint i = 0; context->is_counted && i < context->banks->len; i++)
        for_each_run(cache, context_bank(context, i), add_estimate, &estimate);
    return estimate.instructions;
}

uint64_t estimate_uncounted(const struct cache *cache, const struct thread_context *context)
{
    struct estimate estimate = {.of_idle = true};
    for_each_run(cache, context_bank(context, 0), add_estimate, &estimate);
    return estimate.instructions;
}
