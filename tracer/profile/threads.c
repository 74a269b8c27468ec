/* Processes, threads and each thread's own counts, in bounded memory. */
#include "column.h"
#include "store.h"

#include <stdlib.h>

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

uint32_t profile_add_process(struct profile *profile, pid_t pid, const char *command)
{
    const GPtrArray *runs = profile->runs;
    struct stored_process *process = g_new0(struct stored_process, 1);
    process->public = (struct profile_process){
        .index = profile->processes->len,
        .pid = pid,
        .command = store_intern(profile, command ? command : ""),
        .run = runs->len ? runs->pdata[runs->len - 1] : NULL,
    };
    process->merged = profile->threads_full;
    g_ptr_array_add(profile->processes, process);
    return process->public.index;
}

uint32_t profile_add_thread(struct profile *profile, uint32_t process, pid_t tid)
{
    struct stored_thread *thread = g_new0(struct stored_thread, 1);
    thread->public = (struct profile_thread){
        .index = profile->threads->len,
        .tid = tid,
        .process = profile->processes->pdata[process],
    };
    g_ptr_array_add(profile->threads, thread);
    return thread->public.index;
}

void thread_clear(struct stored_thread *thread)
{
    if (thread->log)
        g_byte_array_unref(thread->log);
    *thread = (struct stored_thread){.public = thread->public};
}

static void log_append(struct stored_thread *thread, const struct block_entry *entry)
{
    if (counts_are_zero(&entry->counts) && extras_are_zero(&entry->extras))
        return;
    uint32_t block = entry->block->index;
    if (!thread->log)
        thread->log = g_byte_array_new();
    else if (block <= thread->last_block)
        thread->unordered = true;
    column_put_entry(thread->log, thread->last_block, block, &entry->counts, &entry->extras);
    thread->last_block = block;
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

/* Sorting these is several times as quick as sorting the entries. */
struct sort_key {
    uint32_t block, entry;
};

static int by_block(const void *one, const void *other)
{
    uint32_t a = ((const struct sort_key *)one)->block;
    uint32_t b = ((const struct sort_key *)other)->block;
    return (a > b) - (a < b);
}

static void sort_log(const struct profile *profile, struct stored_thread *thread)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct block_entry));
    thread_read(profile, thread, entries);
    struct block_entry *all = (struct block_entry *)entries->data;
    g_autofree struct sort_key *keys = g_new(struct sort_key, entries->len);
    for (uint32_t i = 0; i < entries->len; i++)
        keys[i] = (struct sort_key){all[i].block->index, i};
    qsort(keys, entries->len, sizeof *keys, by_block);
    thread_clear(thread);
    for (uint32_t i = 0; i < entries->len; i++) {
        const struct block_entry *entry = &all[keys[i].entry];
        if (i + 1 < entries->len && keys[i + 1].block == keys[i].block) {
            counts_add(&all[keys[i + 1].entry].counts, &entry->counts);
            extras_add(&all[keys[i + 1].entry].extras, &entry->extras);
        } else {
            log_append(thread, entry);
        }
    }
}

void thread_pack(const struct profile *profile, struct stored_thread *thread)
{
    if (thread->unordered)
        sort_log(profile, thread);
    thread->packed_size = thread->log ? thread->log->len : 0;
}

static void thread_count(const struct profile *profile, struct stored_thread *thread,
                         const struct block_entry *entry)
{
    log_append(thread, entry);
    if (thread->log && thread->log->len > 2 * (size_t)thread->packed_size + LOG_SLACK)
        thread_pack(profile, thread);
}

void store_count(struct profile *profile, uint32_t thread, const struct block_entry *entry)
{
    struct block *block = profile->blocks->pdata[entry->block->index];
    counts_add(&block->total, &entry->counts);
    if (block->extras) {
        extras_add(block->extras, &entry->extras);
    } else if (!extras_are_zero(&entry->extras)) {
        block->extras = store_allocate(profile, sizeof *block->extras);
        *block->extras = entry->extras;
    }
    thread_count(profile, profile->threads->pdata[thread], entry);
}

void profile_count(struct profile *profile, uint32_t thread, uint32_t block,
                   const struct block_counts *counts)
{
    store_count(profile, thread,
                &(struct block_entry){.block = profile->blocks->pdata[block], .counts = *counts});
}

void profile_count_extras(struct profile *profile, uint32_t thread, uint32_t block,
                          const struct extras *extras)
{
    store_count(profile, thread,
                &(struct block_entry){.block = profile->blocks->pdata[block], .extras = *extras});
}

static struct stored_thread *others_of(struct profile *profile, struct stored_process *process)
{
    struct stored_thread **others = process->merged ? &profile->others : &process->others;
    if (!*others) {
        uint32_t owner =
            process->merged ? profile_add_process(profile, 0, "") : process->public.index;
        uint32_t thread = profile_add_thread(profile, owner, 0);
        *others = profile->threads->pdata[thread];
    }
    return *others;
}

static void merge_into_others(struct profile *profile, struct stored_thread *thread)
{
    struct stored_thread *others =
        others_of(profile, profile->processes->pdata[thread->public.process->index]);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct block_entry));
    thread_read(profile, thread, entries);
    for (uint32_t i = 0; i < entries->len; i++)
        thread_count(profile, others, &g_array_index(entries, struct block_entry, i));
    thread_clear(thread);
    profile_add_note(profile, "there were too many threads and processes to keep all apart: the "
                              "later ones are shown as (others); every other view is complete");
}

static void keep_apart(struct profile *profile, struct stored_thread *thread)
{
    GByteArray *roomy = thread->log;
    thread->log = g_byte_array_new_take(g_memdup2(roomy->data, roomy->len), roomy->len);
    g_byte_array_unref(roomy);
    profile->ended_threads++;
    profile->ended_bytes += thread->log->len;
    profile->threads_full = profile->ended_threads >= PROFILE_MAX_THREADS ||
                            profile->ended_bytes >= PROFILE_MAX_THREAD_BYTES;
}

void profile_end_thread(struct profile *profile, uint32_t thread)
{
    struct stored_thread *stored = profile->threads->pdata[thread];
    thread_pack(profile, stored);
    if (!stored->log)
        return;
    if (profile->threads_full)
        merge_into_others(profile, stored);
    else
        keep_apart(profile, stored);
}
