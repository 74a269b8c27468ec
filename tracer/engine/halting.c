/* Brings threads to a stop, and lets them go. */
#include "core.h"
#include "patches.h"
#include "trap_guard.h"

static bool runs_freely(const struct thread *thread)
{
    return thread->motion == MOTION_NATIVE || thread->motion == MOTION_WATCHED ||
           thread->motion == MOTION_CACHED;
}

static bool can_run_instructions(const struct thread *thread)
{
    return runs_freely(thread) || thread->motion == MOTION_STEP ||
           thread->motion == MOTION_TO_SYSCALL;
}

static bool can_be_stopped(const struct thread *thread)
{
    return thread->motion != MOTION_STOPPED && !thread->ended &&
           !(thread->syscall.in_progress && thread->syscall.is_vfork);
}

static void absorb_while(struct thread *thread, bool (*condition)(const struct thread *))
{
    struct engine *engine = thread->engine;
    for (struct stop stop; condition(thread) && stop_queue_next(&engine->stops, true, &stop);)
        engine_absorb(engine, &stop);
}

void halt_space(struct space *space)
{
    g_autoptr(GPtrArray) copy = g_ptr_array_copy(space->threads, NULL, NULL);
    for (guint i = 0; i < copy->len; i++) {
        const struct thread *thread = copy->pdata[i];
        if (runs_freely(thread))
            tracee_interrupt(&thread->tracee);
    }
    for (guint i = 0; i < copy->len; i++)
        absorb_while(copy->pdata[i], can_run_instructions);
}

void halt_every_space(struct engine *engine)
{
    for (guint i = 0; i < engine->spaces->len; i++)
        halt_space(engine->spaces->pdata[i]);
}

/* A thread that stopped inside a system call cannot be changed yet, so it goes on to its end. */
static bool stop_between_instructions(struct thread *thread)
{
    bool in_the_middle = thread->syscall.in_progress || thread->needs_trap_stop;
    if (thread->motion == MOTION_STOPPED && in_the_middle)
        thread_advance(thread);
    if (!can_be_stopped(thread))
        return false;
    if (runs_freely(thread) || thread->motion == MOTION_IN_SYSCALL ||
        thread->motion == MOTION_LISTENING)
        tracee_interrupt(&thread->tracee);
    return true;
}

void halt_completely(struct engine *engine)
{
    for (bool any_running = true; any_running;) {
        any_running = false;
        g_autoptr(GList) threads = g_hash_table_get_values(engine->threads);
        for (GList *link = threads; link; link = link->next)
            any_running |= stop_between_instructions(link->data);
        struct stop stop;
        if (any_running && !stop_queue_next(&engine->stops, true, &stop))
            return;
        if (any_running)
            engine_absorb(engine, &stop);
        while (stop_queue_next(&engine->stops, false, &stop)) {
            engine_absorb(engine, &stop);
            any_running = true;
        }
    }
}

void detach_thread(struct thread *thread)
{
    int signal = thread->signals.due;
    thread_end(thread);
    tracee_resume(&thread->tracee, RESUME_DETACHED, signal);
}

static bool can_inject(const struct thread *thread)
{
    return thread->motion == MOTION_STOPPED && !thread->signals.due;
}

static void restore_space(struct space *space)
{
    patches_lift_all(space);
    g_autoptr(GPtrArray) threads = g_ptr_array_copy(space->threads, NULL, NULL);
    for (guint i = 0; i < threads->len; i++)
        trap_guard_leave(threads->pdata[i]);
    for (guint i = 0; i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        if (!can_inject(thread))
            continue;
        trap_guard_restore_action(thread);
        if (space->strategy->vacate)
            space->strategy->vacate(thread, (struct address_range){0, UINT64_MAX});
    }
}

/* Leaves every thread that can be stopped in a state where it can be injected into. */
static void deliver_due_signals(struct engine *engine)
{
    g_autoptr(GList) threads = g_hash_table_get_values(engine->threads);
    for (GList *link = threads; link; link = link->next) {
        struct thread *thread = link->data;
        if (thread->motion == MOTION_STOPPED && thread->signals.due)
            thread_advance(thread);
    }
    halt_completely(engine);
}

void detach_everything(struct engine *engine)
{
    /* A parent in vfork can only be detached once its child has been, and has gone on. */
    while (g_hash_table_size(engine->threads) > 0) {
        halt_completely(engine);
        deliver_due_signals(engine);
        for (guint i = 0; i < engine->spaces->len; i++)
            restore_space(engine->spaces->pdata[i]);
        g_autoptr(GList) threads = g_hash_table_get_values(engine->threads);
        for (GList *link = threads; link; link = link->next)
            if (((struct thread *)link->data)->motion == MOTION_STOPPED)
                detach_thread(link->data);
        struct stop stop;
        if (g_hash_table_size(engine->threads) == 0 ||
            !stop_queue_next(&engine->stops, true, &stop))
            break;
        engine_absorb(engine, &stop);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, engine->early_stops);
    for (struct stop *stop; g_hash_table_iter_next(&each, NULL, (void **)&stop);)
        tracee_resume(&(struct tracee){.tid = stop->tid}, RESUME_DETACHED, 0);
}
