#include "record_ring.h"
#include "contexts.h"
#include "core/core.h"
#include "dbt/opt/passes.h"
#include "huge_pages.h"
#include "records/stream_feed.h"

#include <x86intrin.h>

/* The bell is looked at after each slice. */
enum { SLICE_BYTES = 16 * 1024, GRANULE_BYTES = 1 << RECORD_GRANULE_BITS };

enum { MOST_RUN_BYTES = sizeof(stream_word) * MOST_SUPERBLOCK_INSTRUCTIONS * IRREGULAR_MAX_WORDS };
/* A thread can run two more superblocks once its base is in the granule that counts as full. */
_Static_assert(2 * MOST_RUN_BYTES < GRANULE_BYTES, "a chunk can overflow");

/* Each swap costs the wake-up of a thread that has waited. But most threads, and short programs,
 * are better off with a part of each chunk, which takes less memory. */
enum {
    FIRST_CHUNK_BYTES = RECORD_CHUNK_BYTES / 4,
    SWAPS_BEFORE_WHOLE_CHUNKS = 64,
    MOST_THREADS_WITH_WHOLE_CHUNKS = 8
};

static uint32_t chunk_start(const struct thread_context *context, size_t number)
{
    return (uint32_t)(context->area.size - (RECORD_CHUNKS - number) * RECORD_CHUNK_BYTES);
}

static stream_word *word_at(const struct thread_context *context, uint32_t distance)
{
    return (stream_word *)(void *)(context->area.view + distance);
}

/* The program can scribble on what says where its records end. */
static uint32_t within_chunk(const struct ring *ring, uint32_t distance, size_t room)
{
    return CLAMP(distance, ring->chunk, ring->chunk + RECORD_CHUNK_BYTES - (uint32_t)room) &
           -(uint32_t)sizeof(stream_word);
}

static uint32_t end_of_runs(const struct thread_context *context, uint32_t more)
{
    return within_chunk(&context->ring, context->shared->record_base + more,
                        RECORD_MAX_WORDS * sizeof(stream_word));
}

/* Delivers the records that begin before `end`. False if it stops at a switch after `horizon`. */
static bool deliver_until_switch(struct thread *thread, uint32_t end, uint64_t horizon)
{
    struct thread_context *context = context_of(thread);
    struct ring *ring = &context->ring;
    if (ring->read >= end)
        return true;
    stream_word *first = word_at(context, ring->read);
    size_t words = stream_deliver(thread, first, (size_t)(word_at(context, end) - first),
                                  context->lease.skipped, &horizon);
    ring->read += (uint32_t)(words * sizeof *first);
    ring->stopped_at = ring->read < end ? horizon : 0;
    if (ring->stopped_at)
        ring->next_switch = horizon;
    return !ring->stopped_at;
}

static void leave_chunk_if_read(struct ring *ring)
{
    if (ring->full_end && ring->read >= ring->full_end) {
        ring->read = ring->chunk;
        ring->full_end = 0;
    }
}

static void advance_to_next_switch(struct thread *thread)
{
    struct ring *ring = &context_of(thread)->ring;
    uint64_t now = __rdtsc();
    if (!deliver_until_switch(thread, ring->full_end, ring->stopped_at))
        return;
    leave_chunk_if_read(ring);
    if (deliver_until_switch(thread, end_of_runs(context_of(thread), 0), ring->stopped_at))
        ring->next_switch = now;
}

static struct thread *earliest_sibling(const struct thread *thread, uint64_t time)
{
    const GPtrArray *threads = thread->space->threads;
    struct thread *earliest = NULL;
    for (guint i = 0; i < threads->len; i++) {
        struct thread *other = threads->pdata[i];
        if (other != thread && context_of(other) && context_of(other)->ring.chunk &&
            context_of(other)->ring.next_switch < time) {
            earliest = other;
            time = context_of(other)->ring.next_switch;
        }
    }
    return earliest;
}

/* A fiber that goes on in this thread may have been left by another, whose records lag behind. So
 * the threads' switches are merged by their times. */
static void deliver(struct thread *thread, uint32_t end)
{
    for (uint64_t horizon = 0; !deliver_until_switch(thread, end, horizon);) {
        horizon = context_of(thread)->ring.stopped_at;
        /* The program can scribble on a time. */
        uint64_t now = __rdtsc();
        uint64_t time = MIN(horizon, now);
        for (struct thread *earlier; (earlier = earliest_sibling(thread, time));)
            advance_to_next_switch(earlier);
    }
}

static void deliver_full_chunk(struct thread *thread, uint32_t most)
{
    struct ring *ring = &context_of(thread)->ring;
    if (!ring->full_end)
        return;
    deliver(thread, MIN(ring->full_end, ring->read + most));
    leave_chunk_if_read(ring);
}

static void use_chunk(struct thread_context *context, uint32_t chunk)
{
    context->ring.chunk = chunk;
    context->shared->record_base = chunk;
    context->shared->record_used = 0;
}

static void set_full_at(struct thread_context *context, uint32_t bytes, bool is_full)
{
    for (size_t i = 0; i < RECORD_CHUNKS; i++)
        context->shared
            ->full_granules[(uint8_t)((chunk_start(context, i) + bytes) / GRANULE_BYTES - 1)] =
            is_full;
}

static void count_swap(const struct thread *thread, struct thread_context *context)
{
    if (thread->space->threads->len > MOST_THREADS_WITH_WHOLE_CHUNKS ||
        ++context->swaps != SWAPS_BEFORE_WHOLE_CHUNKS)
        return;
    set_full_at(context, FIRST_CHUNK_BYTES, false);
    huge_pages_collapse(&context->area, chunk_start(context, 0), context->area.size);
}

void ring_begin(struct thread *thread)
{
    struct thread_context *context = context_of(thread);
    if (!thread->engine->options.observer)
        return;
    set_full_at(context, RECORD_CHUNK_BYTES, true);
    set_full_at(context, FIRST_CHUNK_BYTES, context->swaps < SWAPS_BEFORE_WHOLE_CHUNKS);
    context->shared->fs_base = thread_registers(thread)->fs_base;
    context->shared->has_siblings = thread->space->threads->len > 1;
    context->ring = (struct ring){.read = chunk_start(context, 0)};
    use_chunk(context, chunk_start(context, 0));
}

void ring_swap(struct thread *thread)
{
    struct thread_context *context = context_of(thread);
    deliver_full_chunk(thread, RECORD_CHUNK_BYTES);
    context->ring.full_end = end_of_runs(context, context->shared->record_used);
    count_swap(thread, context);
    use_chunk(context, chunk_start(context, context->ring.chunk == chunk_start(context, 0)));
}

bool rings_drain(const struct cache *cache)
{
    const GPtrArray *threads = cache->space->threads;
    bool any = false;
    for (guint i = 0; cache->space->engine->stream && i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        while (context_of(thread) && context_of(thread)->ring.full_end &&
               !(any && cache->common->bell)) {
            deliver_full_chunk(thread, SLICE_BYTES);
            any = true;
        }
    }
    return any;
}

void rings_catch_up(const struct cache *cache, bool yields)
{
    const GPtrArray *threads = cache->space->threads;
    for (guint i = 0; cache->space->engine->stream && i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        if (!context_of(thread) || !context_of(thread)->ring.chunk)
            continue;
        deliver_full_chunk(thread, RECORD_CHUNK_BYTES);
        const struct ring *ring = &context_of(thread)->ring;
        for (uint32_t end = end_of_runs(context_of(thread), 0);
             ring->read < end && !(yields && cache->common->bell);)
            deliver(thread, MIN(end, ring->read + SLICE_BYTES));
    }
}

static size_t instructions_before(const struct placed_record *record, size_t at)
{
    const struct stream_block *block = &record->plan->block;
    size_t count = 0;
    while (count < block->instruction_count && record->at + block->instructions[count].offset < at)
        count++;
    return count;
}

/* Makes the records of a run that was cut short tell what it did. Returns their size in words. */
static size_t mend_run(struct thread *thread, const struct fragment *fragment,
                       const struct translation_entry *translation, stream_word *words)
{
    const struct block *head = fragment_block_at(fragment, translation->at);
    while (head->continues)
        head--;
    size_t size = 0;
    for (const struct placed_record *record = fragment->records;
         record < fragment->records + fragment->record_count && record->at <= translation->at;
         record++) {
        if (record->at < head->at)
            continue;
        const struct planned_block *plan = record->plan;
        size_t done = instructions_before(record, translation->at);
        if (done == 0) {
            if (translation->offset >= record->captured)
                stream_keep_attempt(thread, plan, words + size);
            break;
        }
        if (done < plan->block.instruction_count) {
            /* It gets a record of its own, if it was joined. */
            const stream_word *values = words + record->word + 1 + joined_words(plan);
            plan = block_table_shorten(&thread->engine->stream->table, &plan->block, done);
            memmove(words + size + 1, values, plan->block.value_words * sizeof *values);
        } else {
            size = record->word;
        }
        if (record->at + record->plan->block.size == translation->at)
            stream_capture(thread, plan, done, words + size);
        words[size] = plan->header;
        size += record_words(plan->header);
    }
    return size;
}

/* Where the records of a stopped thread end, once they have been put right. */
static uint32_t settle_records(struct thread *thread, const struct fragment *fragment,
                               const struct translation_entry *translation)
{
    const struct thread_context *context = context_of(thread);
    if (!translation->recording)
        return end_of_runs(context, context->shared->record_used);
    uint32_t base = within_chunk(&context->ring, context->shared->record_base, MOST_RUN_BYTES);
    size_t words = mend_run(thread, fragment, translation, word_at(context, base));
    return end_of_runs(context, (uint32_t)(words * sizeof(stream_word)));
}

void ring_end(struct thread *thread, const struct fragment *fragment,
              const struct translation_entry *translation)
{
    struct thread_context *context = context_of(thread);
    if (!context->ring.chunk)
        return;
    deliver_full_chunk(thread, RECORD_CHUNK_BYTES);
    if (translation && stream_of_thread(thread))
        deliver(thread, settle_records(thread, fragment, translation));
    else
        deliver(thread, end_of_runs(context, 0));
    context->ring = (struct ring){0};
}
