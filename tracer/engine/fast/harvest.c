#include "harvest.h"
#include "../core.h"
#include "path.h"

#include <string.h>

void harvest_derive(const struct fragment *fragment, const uint64_t *counters,
                    struct flow_counts *flows)
{
    uint64_t runs = 0;
    for (size_t i = fragment->block_count; i-- > 0;) {
        const struct block *block = &fragment->blocks[i];
        flows[i].onward = runs;
        if (block->counting == COUNTS_RUNS)
            runs = counters[block->counter];
        else if (block->counting == COUNTS_DEPARTURES)
            runs += counters[block->counter];
        flows[i].runs = runs;
    }
}

/* The first fragment that has a counter at or after this one. */
static guint first_counting(const struct cache *cache, size_t counter)
{
    guint low = 0;
    for (guint high = cache->counting->len; low < high;) {
        guint middle = (low + high) / 2;
        const struct fragment *fragment = cache->counting->pdata[middle];
        if (fragment->first_counter + fragment->counter_count <= counter)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Reading a page that the thread never touched would allocate it. */
void harvest_for_each(const struct cache *cache, const struct slot *slot,
                      void (*visit)(struct fragment *, uint64_t *counters, void *context),
                      void *context)
{
    uint64_t *counters = slot->local->counters;
    const size_t base = offsetof(struct local, counters);
    size_t next = 0;
    while (next < cache->counters) {
        struct address_range touched =
            areas_next_touched(&cache->areas, &slot->area, base + next * sizeof *counters);
        if (touched.end == 0)
            return;
        next = MAX(next, (touched.start - base) / sizeof *counters);
        size_t end = MIN((touched.end - base) / sizeof *counters, cache->counters);
        for (guint i = 0; next < end; next++) {
            if (!counters[next])
                continue;
            struct fragment *fragment = i < cache->counting->len ? cache->counting->pdata[i] : NULL;
            if (!fragment || next - fragment->first_counter >= fragment->counter_count) {
                i = first_counting(cache, next);
                fragment = i < cache->counting->len ? cache->counting->pdata[i] : NULL;
            }
            if (fragment && next >= fragment->first_counter) {
                visit(fragment, counters + fragment->first_counter, context);
                next = fragment->first_counter + fragment->counter_count - 1U;
                i++;
            }
        }
    }
}

struct collection {
    struct cache *cache;
    struct thread *thread;
    struct charge charge;
    uint64_t instructions;
};

static void record(const struct collection *collection, const struct fragment *fragment,
                   const struct block *block, size_t size, const struct block_counts *counts)
{
    struct thread *thread = collection->thread;
    struct profile *profile = thread->engine->profile;
    if (!collection->charge.counted)
        return;
    const struct origin *origin =
        &g_array_index(collection->cache->origins, struct origin, block->origin);
    uint32_t index = profile_add_block(profile, origin->object, block->address - origin->bias,
                                       fragment->bytes + block->at, size);
    profile_count(profile, thread->profile_index, index, counts);
}

static void collect_blocks(struct fragment *fragment, uint64_t *counters, void *context)
{
    struct collection *collection = context;
    struct flow_counts flows[PATH_MAX_BLOCKS + 1];
    harvest_derive(fragment, counters, flows);
    for (size_t i = 0; i < fragment->block_count; i++) {
        const struct block *block = &fragment->blocks[i];
        struct block_counts counts = {.runs = flows[i].runs};
        if (block->ending == ENDS_REPEATING)
            counts.iterations = counters[block->counter];
        else if (block->ending == ENDS_TAKING)
            counts.taken = flows[i].onward;
        else if (block->ending == ENDS_NOT_TAKING)
            counts.taken = flows[i].runs - flows[i].onward;
        if (block->size > 0 && (counts.runs || counts.iterations))
            record(collection, fragment, block, block->size, &counts);
        collection->instructions += counts.runs * block->instructions;
    }
    memset(counters, 0, fragment->counter_count * sizeof *counters);
}

static void collect_calls(struct fragment *fragment, uint64_t *counters, void *context)
{
    const struct collection *collection = context;
    if (fragment->opens != NO_REGION && collection->charge.counted)
        regions_add_calls(collection->thread, fragment->opens, counters[0]);
}

static void collect_tallies(const struct collection *collection)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, collection->cache->tallies);
    for (void *region, *number; g_hash_table_iter_next(&each, &region, &number);) {
        uint64_t *tally = &collection->thread->slot->local->counters[GPOINTER_TO_UINT(number)];
        if (collection->charge.counted)
            regions_counts(collection->thread->engine, GPOINTER_TO_UINT(region))->instructions +=
                *tally;
        *tally = 0;
    }
}

static void finish(const struct collection *collection)
{
    struct thread *thread = collection->thread;
    if (collection->charge.counted)
        regions_add_instructions(thread->engine, collection->charge.region,
                                 collection->instructions);
    if (thread->metered)
        thread->fuel -= MIN(thread->fuel, collection->instructions);
}

void harvest_collect(struct cache *cache, struct thread *thread)
{
    struct collection collection = {cache, thread, thread->slot->charge, 0};
    if (cache->mode.inline_gates)
        harvest_for_each(cache, thread->slot, collect_calls, &collection);
    harvest_for_each(cache, thread->slot, collect_blocks, &collection);
    collect_tallies(&collection);
    finish(&collection);
}

static unsigned instructions_in(const uint8_t *bytes, size_t size)
{
    unsigned instructions = 0;
    for (size_t at = 0; at < size; instructions++)
        at += decode(bytes + at, size - at)->length;
    return instructions;
}

void harvest_prefix(struct cache *cache, struct thread *thread, const struct fragment *fragment,
                    size_t size)
{
    struct collection collection = {cache, thread, thread->slot->charge, 0};
    if (cache->mode.tallies)
        collection.charge.region = thread->region.index;
    const struct block *end = fragment->blocks + fragment->block_count;
    for (const struct block *block = fragment->blocks; block < end && block->at < size; block++) {
        size_t done = MIN(block->size, size - block->at);
        struct block_counts counts = {.runs = 1,
                                      .taken = done == block->size && block->ending == ENDS_TAKING};
        record(&collection, fragment, block, done, &counts);
        collection.instructions += instructions_in(fragment->bytes + block->at, done);
    }
    finish(&collection);
}

static void add_estimate(struct fragment *fragment, uint64_t *counters, void *context)
{
    struct flow_counts flows[PATH_MAX_BLOCKS + 1];
    harvest_derive(fragment, counters, flows);
    for (size_t i = 0; i < fragment->block_count; i++)
        *(uint64_t *)context += flows[i].runs * fragment->blocks[i].instructions;
}

uint64_t harvest_estimate(const struct cache *cache, const struct slot *slot)
{
    uint64_t instructions = 0;
    if (slot->charge.counted)
        harvest_for_each(cache, slot, add_estimate, &instructions);
    return instructions;
}
