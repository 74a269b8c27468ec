/* Each thread's own counts, in bounded memory.
 *
 * Counts come in bursts from one thread, in any order and with repeats. A burst is summed by block,
 * and goes to the thread's log when another thread's begins or somebody reads. */
#include "column.h"
#include "store.h"

/* A log is packed when it has outgrown twice its packed size by this much. */
enum { LOG_SLACK = 1 << 16 };

void counts_add(struct block_counts *sum, const struct block_counts *more)
{
    sum->runs += more->runs;
    sum->taken += more->taken;
    sum->iterations += more->iterations;
}

bool counts_are_zero(const struct block_counts *counts)
{
    return !(counts->runs | counts->taken | counts->iterations);
}

static struct burst_sum *sum_at(const struct burst *burst, uint32_t index)
{
    return &g_array_index(burst->sums, struct burst_sum, index);
}

static struct extras *extras_of(const struct burst *burst, const struct burst_sum *sum)
{
    return &g_array_index(burst->extras, struct extras, sum->extras - 1);
}

/* A block's `in_burst` is left as it is when a burst ends, so it holds only if the sum agrees. */
static void add_to_burst(struct burst *burst, struct block *block,
                         const struct block_counts *counts, const struct extras *extras)
{
    if (block->in_burst >= burst->sums->len ||
        sum_at(burst, block->in_burst)->block != block->index) {
        block->in_burst = burst->sums->len;
        g_array_append_vals(burst->sums, &(struct burst_sum){.block = block->index}, 1);
    }
    struct burst_sum *sum = sum_at(burst, block->in_burst);
    counts_add(&sum->counts, counts);
    if (extras && sum->extras)
        extras_add(extras_of(burst, sum), extras);
    else if (extras)
        sum->extras = g_array_append_vals(burst->extras, extras, 1)->len;
}

void thread_clear(struct stored_thread *thread)
{
    if (thread->log)
        g_byte_array_unref(thread->log);
    *thread = (struct stored_thread){.public = thread->public};
}

static void move_log_to_burst(struct profile *profile, struct stored_thread *thread)
{
    if (!thread->log)
        return;
    struct column_reader reader = column_open(thread->log->data, thread->log->len);
    while (column_has_more(&reader)) {
        struct block_counts counts;
        struct extras extras;
        struct block *block = profile->blocks->pdata[column_get_entry(&reader, &counts, &extras)];
        add_to_burst(&profile->burst, block, &counts, extras_are_zero(&extras) ? NULL : &extras);
    }
    thread_clear(thread);
}

static void write_burst(struct burst *burst)
{
    struct stored_thread *thread = burst->thread;
    bool is_packed = !thread->log;
    if (!thread->log)
        thread->log = g_byte_array_new();
    for (uint32_t i = 0; i < burst->sums->len; i++) {
        const struct burst_sum *sum = sum_at(burst, i);
        column_put_entry(thread->log, thread->last_block, sum->block, &sum->counts,
                         sum->extras ? extras_of(burst, sum) : NULL);
        thread->last_block = sum->block;
    }
    if (is_packed)
        thread->packed_size = thread->log->len;
    g_array_set_size(burst->sums, 0);
    g_array_set_size(burst->extras, 0);
}

void store_end_burst(struct profile *profile)
{
    struct stored_thread *thread = profile->burst.thread;
    if (profile->burst.sums->len > 0) {
        if (thread->log && thread->log->len > 2 * (size_t)thread->packed_size + LOG_SLACK)
            move_log_to_burst(profile, thread);
        write_burst(&profile->burst);
    }
    profile->burst.thread = NULL;
}

static void begin_burst(struct profile *profile, struct stored_thread *thread)
{
    if (profile->burst.thread != thread)
        store_end_burst(profile);
    profile->burst.thread = thread;
}

void thread_pack(struct profile *profile, struct stored_thread *thread)
{
    begin_burst(profile, thread);
    if (thread->log && (profile->burst.sums->len > 0 || thread->log->len > thread->packed_size))
        move_log_to_burst(profile, thread);
    store_end_burst(profile);
}

void thread_move_counts(struct profile *profile, struct stored_thread *from,
                        struct stored_thread *to)
{
    begin_burst(profile, to);
    move_log_to_burst(profile, from);
}

void thread_read(const struct profile *profile, const struct stored_thread *thread, GArray *entries)
{
    if (!thread->log)
        return;
    struct column_reader reader = column_open(thread->log->data, thread->log->len);
    while (column_has_more(&reader)) {
        struct block_entry entry;
        entry.block =
            profile->blocks->pdata[column_get_entry(&reader, &entry.counts, &entry.extras)];
        g_array_append_val(entries, entry);
    }
}

void profile_count(struct profile *profile, uint32_t thread, uint32_t block,
                   const struct block_counts *counts)
{
    if (counts_are_zero(counts))
        return;
    struct block *stored = profile->blocks->pdata[block];
    counts_add(&stored->total, counts);
    begin_burst(profile, profile->threads->pdata[thread]);
    add_to_burst(&profile->burst, stored, counts, NULL);
}

void profile_count_extras(struct profile *profile, uint32_t thread, uint32_t block,
                          const struct extras *extras)
{
    if (extras_are_zero(extras))
        return;
    struct block *stored = profile->blocks->pdata[block];
    if (!stored->extras) {
        stored->extras = store_allocate(profile, sizeof *stored->extras);
        *stored->extras = (struct extras){0};
    }
    extras_add(stored->extras, extras);
    begin_burst(profile, profile->threads->pdata[thread]);
    add_to_burst(&profile->burst, stored, &(struct block_counts){0}, extras);
}
