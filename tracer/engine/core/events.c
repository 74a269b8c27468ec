/* What each kind of stop means for its thread. Nothing here resumes a thread that lives on, or
 * waits for another, so it is safe to call while threads are being halted. */
#include "core.h"
#include "interruption.h"
#include "patches.h"
#include "rseq.h"
#include "signals.h"
#include "step_stops.h"
#include "syscalls.h"
#include "transfers.h"
#include "vfork.h"

#include <sched.h>

/* Takes the error over. */
static void warn_of_loss(struct engine *engine, GError *error)
{
    engine_warn(engine, "%s; it runs on uncounted", error->message);
    g_error_free(error);
}

static void give_up_on(struct thread *thread, pid_t pid, GError *error)
{
    if (pid == thread->engine->first_pid && !thread->engine->main_program) {
        kill(pid, SIGKILL);
        engine_abort(thread->engine, error);
    } else {
        warn_of_loss(thread->engine, error);
    }
    detach_thread(thread);
}

void engine_begin_program(struct thread *thread, pid_t pid)
{
    struct engine *engine = thread->engine;
    GError *error = NULL;
    struct space *space = NULL;
    if (tracee_is_64_bit(&thread->tracee)) {
        space = space_new(engine, pid, NULL, &error);
    } else {
        g_autofree char *command = process_command(pid);
        g_set_error(&error, OPTALLY_ERROR, ERROR_CANNOT_RUN,
                    "%s is a 32-bit program, and optally counts x86-64 programs only", command);
    }
    if (!space) {
        give_up_on(thread, pid, error);
        return;
    }
    if (process_lost_privileges(pid)) {
        g_autofree char *command = process_command(pid);
        engine_warn(engine, "%s is setuid or setgid, and runs without those rights when traced",
                    command);
    }
    if (thread->space)
        call_rules_inherit(&space->call_rules, &thread->space->call_rules);
    struct process *process = process_new(engine, pid, false);
    process->ignores_trap = thread->process && thread->process->ignores_trap;
    thread_join(thread, process, space);
    g_rc_box_release(process);
    thread_arrive(thread);
    thread->signals = (struct signal_state){0};
    thread->syscall = (struct system_call){.number = -1, .in_progress = true};
    NOTIFY_LAYERS(engine, program_began, thread);
}

static void on_exec(struct thread *thread, pid_t pid)
{
    struct engine *engine = thread->engine;
    thread_leave(thread);
    if (pid != thread->tracee.tid) {
        if (engine_find_thread(engine, pid))
            thread_end(engine_find_thread(engine, pid));
        g_hash_table_remove(engine->threads, GINT_TO_POINTER(thread->tracee.tid));
        thread->tracee.tid = pid;
        g_hash_table_insert(engine->threads, GINT_TO_POINTER(pid), thread);
    }
    thread_note_stop(thread);
    if (!tracee_load_registers(&thread->tracee)) {
        thread_end(thread);
    } else if (thread->process->left_out) {
        detach_thread(thread);
    } else {
        engine_begin_program(thread, pid);
        thread_make_ready(thread);
    }
}

/* For a forked child whose memory optally may not open. */
static void drop_patches(struct space *parent, struct thread *child)
{
    if (!address_tree_next(parent->patches, 0) || !tracee_load_registers(&child->tracee))
        return;
    struct injection injection = {&child->tracee, &parent->engine->stops,
                                  .syscall_instruction = space_syscall_instruction(parent),
                                  .launched = !parent->engine->attached,
                                  .filters = parent->call_rules.filters};
    injection_begin(&injection);
    bool dropped = patches_drop_in_copy(parent, &injection);
    injection_end(&injection);
    if (!dropped && !injection.lost)
        engine_warn(parent->engine,
                    "a patch of optally's could not be taken out of a forked child, "
                    "which will crash if it gets there");
}

/* A forked child inherits its parent's patches, and none of the memory that they lead to. */
static struct space *fork_space(struct space *parent, struct thread *child)
{
    GError *error = NULL;
    struct space *space = space_new(parent->engine, child->tracee.tid, parent, &error);
    if (!space) {
        if (!parent->engine->options.scope.no_children)
            warn_of_loss(parent->engine, g_steal_pointer(&error));
        g_clear_error(&error);
        drop_patches(parent, child);
    }
    return space;
}

static void adopt(struct thread *parent, struct thread *child, uint64_t flags)
{
    struct engine *engine = parent->engine;
    pid_t pid = child->tracee.tid;
    if (flags & CLONE_THREAD) {
        thread_join(child, parent->process, parent->space);
        return;
    }
    struct space *space = flags & CLONE_VM ? parent->space : fork_space(parent->space, child);
    if (!space || (engine->options.scope.no_children && space != parent->space))
        return;
    struct process *process = process_new(engine, pid, engine->options.scope.no_children);
    process->ignores_trap = parent->process->ignores_trap;
    thread_join(child, process, space);
    g_rc_box_release(process);
    child->signals = parent->signals;
    if (child->process->left_out && (flags & CLONE_VFORK))
        vfork_begin_loan(parent, child);
}

static void on_clone(struct thread *parent, pid_t tid)
{
    struct engine *engine = parent->engine;
    uint64_t flags = syscalls_clone_flags(parent);
    if (!parent->syscall.in_progress)
        parent->syscall = (struct system_call){.number = -1, .in_progress = true};
    parent->syscall.is_vfork = flags & CLONE_VFORK;

    /* The child may report before its parent or after it. */
    g_autofree struct stop *early = NULL;
    struct stop first;
    if (g_hash_table_steal_extended(engine->early_stops, GINT_TO_POINTER(tid), NULL,
                                    (void **)&early))
        first = *early;
    else if (tid <= 0 || !stop_queue_wait_for(&engine->stops, tid, &first))
        return;
    struct thread *child = thread_new(engine, tid);
    child->ran_natively = parent->ran_natively;
    adopt(parent, child, flags);
    if (!child->space) {
        detach_thread(child);
        return;
    }
    NOTIFY_LAYERS(engine, thread_cloned, child, parent);
    engine_absorb(engine, &first);
}

static void on_gone(struct engine *engine, const struct stop *stop)
{
    g_hash_table_remove(engine->early_stops, GINT_TO_POINTER(stop->tid));
    NOTIFY_LAYERS(engine, thread_reaped, engine, stop);
    engine->any_process_failed |= stop->exit_status != 0;
    if (stop->tid != engine->first_pid || engine->first_ended)
        return;
    engine->first_ended = true;
    engine->first_ended_at = g_get_monotonic_time();
    engine->outcome.exit_status = stop->exit_status;
    engine->outcome.signal = stop->signal;
}

static void on_stranger(struct engine *engine, const struct stop *stop)
{
    if (stop->kind == STOP_EXITING || stop->kind == STOP_EXEC) {
        struct tracee stranger = {.tid = stop->kind == STOP_EXEC ? stop->other : stop->tid};
        tracee_resume(&stranger, stop->kind == STOP_EXEC ? RESUME_DETACHED : RESUME_FREELY, 0);
        g_hash_table_remove(engine->early_stops, GINT_TO_POINTER(stop->tid));
    } else if (stop->kind != STOP_GONE) {
        g_hash_table_insert(engine->early_stops, GINT_TO_POINTER(stop->tid),
                            g_memdup2(stop, sizeof *stop));
    }
}

/* False if the stop came too early to mean anything, and the thread has been sent on. */
static bool settle(struct thread *thread, enum resume_state resume_state, const struct stop *stop)
{
    switch (resume_state) {
    case THREAD_STEPPING:
        return step_finish(thread, stop);
    case THREAD_ENTERING_SYSCALL:
        step_finish_entering(thread, stop);
        break;
    case THREAD_DELIVERING:
        signals_finish_delivery(thread);
        break;
    case THREAD_WATCHED:
        return step_finish_watched(thread, stop);
    case THREAD_NATIVE:
    case THREAD_IN_CACHE:
        /* A watchpoint's trap that was left pending would later pass for that of a step. */
        if (thread->tracee.watching && thread->in_trap_stop &&
            tracee_has_pending_trap(&thread->tracee)) {
            thread_resume_again(thread, resume_state, RESUME_FREELY);
            return false;
        }
        thread_arrive_if_moved(thread);
        if (thread->space->strategy->settle)
            thread->space->strategy->settle(thread, stop);
        break;
    default:
        break;
    }
    return true;
}

/* Natively, no call would have been cut short by this stop. */
static void hide_stop(struct thread *thread, enum resume_state resume_state)
{
    /* After a delivery, the kernel has had its last word. */
    if (resume_state == THREAD_DELIVERING)
        return;
    transfers_note_stop(thread);
    interruption_hide(thread);
}

static void on_stop(struct thread *thread, const struct stop *stop)
{
    thread->missed_stop = !tracee_load_registers(&thread->tracee);
    if (thread->missed_stop)
        return;
    enum resume_state resume_state = thread_note_stop(thread);
    thread->in_trap_stop = stop->kind == STOP_INTERRUPT || stop->kind == STOP_GROUP;
    if (thread->in_trap_stop)
        thread->tracee.group_stopped = stop->kind == STOP_GROUP;
    thread->needs_trap_stop = false;
    thread->signals.due = stop->kind == STOP_SIGNAL ? stop->signal : 0;
    if (!settle(thread, resume_state, stop))
        return;
    if ((resume_state == THREAD_NATIVE || resume_state == THREAD_WATCHED) &&
        stop->kind != STOP_SYSCALL)
        rseq_take_over(thread);

    if (stop->kind == STOP_SYSCALL && thread->syscall.in_progress)
        syscalls_leave(thread);
    else if (stop->kind == STOP_SYSCALL)
        syscalls_enter(thread, resume_state == THREAD_ENTERING_SYSCALL);
    else if (stop->kind == STOP_CLONE)
        on_clone(thread, stop->other);
    else if (stop->kind != STOP_EXITING)
        hide_stop(thread, resume_state);
    if (thread->signals.due)
        signals_receive(thread);
    thread_make_ready(thread);
}

static void note_stop(const struct thread *thread, const struct stop *stop)
{
    static const enum statistic causes[] = {
        [STOP_EXITING] = STOPS_AT_EXIT,        [STOP_SIGNAL] = STOPS_AT_SIGNAL,
        [STOP_INTERRUPT] = STOPS_AT_INTERRUPT, [STOP_GROUP] = STOPS_AT_JOB_CONTROL,
        [STOP_SYSCALL] = STOPS_AT_SYSCALL,     [STOP_CLONE] = STOPS_AT_CLONE,
        [STOP_EXEC] = STOPS_AT_EXEC,
    };
    struct diagnostics *diagnostics = thread->engine->diagnostics;
    bool is_trap = stop->kind == STOP_SIGNAL && stop->signal == SIGTRAP;
    enum statistic cause = is_trap ? STOPS_AT_TRAP : causes[stop->kind];
    statistic_add(diagnostics, cause, 1);
    LOG(diagnostics, LOG_STOPS, "thread %d: %s, after a resume at %#llx", stop->tid,
        statistic_name(cause), thread->before.rip);
}

void engine_absorb(struct engine *engine, const struct stop *stop)
{
    SPEND_TIME_ON(engine->diagnostics, PURPOSE_STOPS);
    struct thread *thread = engine_find_thread(engine, stop->tid);
    if (thread && stop->kind != STOP_GONE)
        note_stop(thread, stop);
    if (stop->kind == STOP_GONE)
        on_gone(engine, stop);
    if (!thread) {
        on_stranger(engine, stop);
    } else if (stop->kind == STOP_EXEC) {
        on_exec(thread, stop->other);
    } else if (stop->kind == STOP_GONE) {
        thread_end(thread);
    } else {
        on_stop(thread, stop);
        if (stop->kind == STOP_EXITING) {
            thread_end(thread);
            tracee_resume(&thread->tracee, RESUME_FREELY, 0);
        }
    }
}
