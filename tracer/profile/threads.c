/* Processes and threads, of which only so many are kept apart. */
#include "store.h"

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
    thread_move_counts(profile, thread, others);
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
