/* The event loop. Stops and requests come in bursts, and waking a sleeping CPU costs more than
 * serving one, so it polls for a while after each before it sleeps, unless the machine is crowded.
 */
#include "core.h"
#include "interruption.h"

#include <sched.h>

/* All in microseconds. */
enum {
    POLLING_TIME = 1000,
    CHORE_INTERVAL = 5000,
    PROGRESS_INTERVAL = 200000,
    SURVIVOR_GRACE = 100000,
    LONGEST_SLEEP = 50000,
    SHORTEST_NAP = 10,
    LONGEST_NAP = 4000,
};

/* A thread that cannot wake us waits for at most this fraction of the time that it has run. */
enum { NAP_FRACTION = 32, NAMED_SURVIVORS = 8 };

struct timers {
    int64_t now, last_chores, last_progress, deadline;
    bool survivors_named;
};

/* Returns one that now makes a single step, or NULL. */
static const struct thread *advance_ready_threads(struct engine *engine)
{
    const struct thread *stepping = NULL;
    if (engine->ready.length == 0)
        return NULL;
    SPEND_TIME_ON(engine->diagnostics, PURPOSE_STOPS);
    for (guint count = engine->ready.length; count > 0; count--) {
        if (engine->failure || engine->paused)
            return NULL;
        struct thread *thread = g_queue_pop_head(&engine->ready);
        thread->ready = false;
        if (thread_is_stopped(thread) && ANY_LAYER(engine, parks, thread))
            continue;
        if (thread_is_stopped(thread))
            thread_advance(thread);
        if (thread_is_stopped(thread))
            thread_make_ready(thread);
        else if (thread->resume_state == THREAD_STEPPING && thread->step.how == RESUME_ONE_STEP)
            stepping = thread;
    }
    return stepping && stepping->resume_state == THREAD_STEPPING ? stepping : NULL;
}

/* A step is over in microseconds. Polling for it only fights it for the kernel's locks. */
static bool await_step(struct engine *engine, const struct thread *thread)
{
    struct stop stop;
    bool others_may_run =
        g_hash_table_size(engine->threads) > 1 && !engine->options.pinning.repeatable;
    if (!thread || others_may_run ||
        !stop_queue_wait_for(&engine->stops, thread->tracee.tid, &stop))
        return false;
    engine_absorb(engine, &stop);
    return true;
}

static bool absorb_stops(struct engine *engine)
{
    bool any = false;
    struct stop stop;
    engine->stops.tracees = g_hash_table_size(engine->threads);
    while ((!any || engine->stops.stops.length) && stop_queue_next(&engine->stops, false, &stop)) {
        engine_absorb(engine, &stop);
        any = true;
    }
    return any;
}

static bool poll_spaces(struct engine *engine)
{
    bool any = false;
    for (guint i = 0; i < engine->spaces->len; i++) {
        struct space *space = engine->spaces->pdata[i];
        if (space->strategy->poll && space->strategy->poll(space)) {
            engine->last_served = space;
            any = true;
        }
    }
    return any;
}

static void sleep_until_needed(struct engine *engine, const struct timers *timers)
{
    struct sleep sleep = {
        MIN(timers->now + LONGEST_SLEEP, MIN(timers->deadline, engine->next_deadline)),
        .futex_owner = engine->contention.is_crowded ? engine->last_served : NULL};
    /* A stop may be waiting whose SIGCHLD has been taken. */
    if (engine->stops.owes_sweep)
        sleep.until = MIN(sleep.until, engine->stops.sweep_due);
    if (engine->wake_at)
        sleep.until = MIN(sleep.until, engine->wake_at);
    for (guint i = 0; i < engine->spaces->len; i++) {
        struct space *space = engine->spaces->pdata[i];
        if (space->strategy->doze)
            space->strategy->doze(space, &sleep);
    }
    int64_t limit = MAX(sleep.until - timers->now, 0);
    if (sleep.is_brief)
        limit = MIN(limit, CLAMP((timers->now - engine->last_activity) / NAP_FRACTION, SHORTEST_NAP,
                                 LONGEST_NAP));
    /* A request made before the threads knew that we sleep would not wake us. */
    if (poll_spaces(engine)) {
        engine->last_activity = timers->now;
    } else {
        NOTIFY_LAYERS(engine, idle, engine);
        SPEND_TIME_ON(engine->diagnostics, PURPOSE_SLEEPING);
        if (sleep.futex)
            own_signals_wait_for_futex(sleep.futex, MIN(limit, CHORE_INTERVAL));
        else
            own_signals_wait(engine, limit);
        stop_queue_expect_any(&engine->stops);
    }
    for (guint i = 0; i < engine->spaces->len; i++) {
        struct space *space = engine->spaces->pdata[i];
        if (space->strategy->wake)
            space->strategy->wake(space);
    }
}

static void sample_contention(struct engine *engine, int64_t now)
{
    const GPtrArray *threads = engine->last_served ? engine->last_served->threads : NULL;
    const struct thread *thread = threads && threads->len ? threads->pdata[0] : NULL;
    contention_sample(&engine->contention, now, thread ? thread->tracee.tid : 0);
}

static void report_progress(struct engine *engine)
{
    uint64_t instructions = engine->instructions;
    for (guint i = 0; i < engine->spaces->len; i++) {
        const struct space *space = engine->spaces->pdata[i];
        if (space->strategy->uncollected)
            instructions += space->strategy->uncollected(space);
    }
    engine->options.progress(instructions, engine->options.context);
}

static void name_survivors(struct engine *engine)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_THREAD(thread, engine) {
        if (!g_hash_table_add(named, thread->process) || g_hash_table_size(named) > NAMED_SURVIVORS)
            continue;
        g_autofree char *command = process_command(thread->process->pid);
        g_string_append_printf(names, "%s%s (%d)", names->len ? ", " : "", command,
                               thread->process->pid);
    }
    if (g_hash_table_size(named) > NAMED_SURVIVORS)
        g_string_append_printf(names, " and %u more", g_hash_table_size(named) - NAMED_SURVIVORS);
    if (names->len)
        engine_warn(engine,
                    "the program has exited and left %s running; waiting, or press Ctrl-C to "
                    "detach and report",
                    names->str);
}

static void do_chores(struct engine *engine, struct timers *timers)
{
    timers->last_chores = timers->now;
    own_signals_wait(engine, 0);
    for (guint i = 0; i < engine->spaces->len; i++) {
        struct space *space = engine->spaces->pdata[i];
        if (space->strategy->date_calls)
            space->strategy->date_calls(space);
    }
    if (engine->options.progress && timers->now - timers->last_progress >= PROGRESS_INTERVAL) {
        timers->last_progress = timers->now;
        report_progress(engine);
    }
    if (engine->first_ended && !timers->survivors_named &&
        timers->now - engine->first_ended_at >= SURVIVOR_GRACE) {
        timers->survivors_named = true;
        name_survivors(engine);
    }
}

void engine_sweep(struct engine *engine)
{
    for (guint i = 0; i < engine->ended->len; i++) {
        struct thread *thread = engine->ended->pdata[i];
        if (thread->ready)
            g_queue_remove(&engine->ready, thread);
        NOTIFY_LAYERS(engine, thread_freeing, thread);
        g_clear_pointer(&thread->process, g_rc_box_release);
        g_free(thread);
    }
    g_ptr_array_set_size(engine->ended, 0);
    for (guint i = engine->spaces->len; i-- > 0;) {
        struct space *space = engine->spaces->pdata[i];
        if (space->threads->len > 0)
            continue;
        if (space == engine->last_served)
            engine->last_served = NULL;
        space_free(g_ptr_array_remove_index_fast(engine->spaces, i));
    }
}

static bool must_return(struct engine *engine, const struct timers *timers,
                        enum stop_reason *reason)
{
    if (engine_has_ended(engine))
        *reason = STOP_ENDED;
    else if (engine->interrupted_by || engine->paused || engine->failure)
        *reason = STOP_INTERRUPTED;
    else if (engine->attached && ANY_LAYER(engine, is_done, engine))
        *reason = STOP_SCOPE_DONE;
    else if (timers->now >= timers->deadline)
        *reason = STOP_TIME_UP;
    else
        return false;
    return true;
}

enum stop_reason engine_loop(struct engine *engine, const struct run_limits *limits)
{
    SPEND_TIME_ON(engine->diagnostics, PURPOSE_POLLING);
    int64_t now = g_get_monotonic_time();
    struct timers timers = {now, now, now, .deadline = INT64_MAX};
    engine->last_activity = now;
    if (limits->seconds > 0)
        timers.deadline = now + (int64_t)(MIN(limits->seconds, (double)INT32_MAX) * G_USEC_PER_SEC);
    enum stop_reason reason;
    while (!must_return(engine, &timers, &reason)) {
        bool stepped = await_step(engine, advance_ready_threads(engine));
        bool active = poll_spaces(engine) || stepped;
        if (!stepped || engine->stops.stops.length)
            active |= absorb_stops(engine);
        NOTIFY_LAYERS(engine, loop_turned, engine);
        engine_sweep(engine);
        timers.now = g_get_monotonic_time();
        if (timers.now >= engine->next_deadline)
            interruption_end_overdue_calls(engine, timers.now);
        if (timers.now >= engine->contention.due)
            sample_contention(engine, timers.now);
        if (active || engine->ready.length)
            engine->last_activity = timers.now;
        if (!active && (engine->ready.length || !engine->contention.is_crowded) &&
            timers.now - engine->last_activity < POLLING_TIME)
            sched_yield();
        else if (!active)
            sleep_until_needed(engine, &timers);
        if (timers.now - timers.last_chores >= CHORE_INTERVAL)
            do_chores(engine, &timers);
    }
    return reason;
}
