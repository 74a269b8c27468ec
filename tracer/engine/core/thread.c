/* A thread's life, from joining a process to being resumed for the last time. */
#include "core.h"
#include "rseq.h"
#include "step_stops.h"
#include "syscalls.h"
#include "tracer/profile.h"
#include "trap_guard.h"
#include "vfork.h"

#include <string.h>

enum { LONGEST_THREAD_NAME = 15 };

struct process *process_new(struct engine *engine, pid_t pid, bool left_out)
{
    struct process *process = g_rc_box_new(struct process);
    *process = (struct process){.pid = pid, .left_out = left_out};
    if (!left_out) {
        g_autofree char *command = process_command(pid);
        process->profile_index = profile_add_process(engine->profile, pid, command);
    }
    return process;
}

struct thread *thread_new(struct engine *engine, pid_t tid)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){.tracee.tid = tid,
                              .engine = engine,
                              .number = ++engine->threads_born,
                              .resume_state = THREAD_SETTLING};
    NOTIFY_LAYERS(engine, thread_created, thread);
    g_hash_table_insert(engine->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

struct thread *engine_find_thread(const struct engine *engine, pid_t tid)
{
    return g_hash_table_lookup(engine->threads, GINT_TO_POINTER(tid));
}

bool engine_has_ended(const struct engine *engine)
{
    return g_hash_table_size(engine->threads) == 0 && (engine->first_ended || engine->attached);
}

void thread_join(struct thread *thread, struct process *process, struct space *space)
{
    g_clear_pointer(&thread->process, g_rc_box_release);
    thread->process = g_rc_box_acquire(process);
    process->threads++;
    process->most_threads = MAX(process->most_threads, process->threads);
    thread->space = space;
    g_ptr_array_add(space->threads, thread);
    if (!process->left_out)
        thread->profile_index =
            profile_add_thread(thread->engine->profile, process->profile_index, thread->tracee.tid);
}

/* Exec has changed the name already, and a thread that has none of its own has the program's. */
static void note_name(const struct thread *thread)
{
    if (thread->process->most_threads == 1 || syscalls_is_in_exec(thread))
        return;
    struct profile *profile = thread->engine->profile;
    const struct profile_process *process =
        profile_processes(profile)->pdata[thread->process->profile_index];
    g_autofree char *name = thread_name(thread->tracee.tid);
    g_autofree char *program = g_path_get_basename(process->command);
    if (*name && strncmp(name, program, LONGEST_THREAD_NAME) != 0)
        profile_name_thread(profile, thread->profile_index, name);
}

void thread_leave(struct thread *thread)
{
    struct space *space = thread->space;
    if (!space || !g_ptr_array_remove_fast(space->threads, thread))
        return;
    if (space->threads->len == 0 && thread_is_stopped(thread))
        space_check_patches(space);
    vfork_end_loan(thread);
    if (space->strategy->release)
        space->strategy->release(thread);
    step_end_exclusion(thread);
    rseq_abort(thread);
    trap_guard_leave(thread);
    NOTIFY_LAYERS(thread->engine, thread_left, thread);
    thread->process->threads--;
    if (thread->process->left_out)
        return;
    note_name(thread);
    profile_end_thread(thread->engine->profile, thread->profile_index);
}

void thread_end(struct thread *thread)
{
    if (thread->ended)
        return;
    thread_leave(thread);
    thread->ended = true;
    thread_note_dying(thread);
    g_hash_table_remove(thread->engine->threads, GINT_TO_POINTER(thread->tracee.tid));
    g_ptr_array_add(thread->engine->ended, thread);
}

void detach_thread(struct thread *thread)
{
    int signal = thread->signals.due;
    thread_end(thread);
    tracee_resume(&thread->tracee, RESUME_DETACHED, signal);
}

void thread_expect_kernel_writes(struct thread *thread)
{
    if (thread->space->strategy->before_kernel_writes)
        thread->space->strategy->before_kernel_writes(thread);
}

void thread_make_ready(struct thread *thread)
{
    if (!thread->ready)
        g_queue_push_tail(&thread->engine->ready, thread);
    thread->ready = true;
}
