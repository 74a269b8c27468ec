/* Puts an engine together from the core, a strategy and layers, and gives it its first program. */
#include "control/run_control.h"
#include "core/rseq.h"
#include "dbt/runtime/fast_engine.h"
#include "records/stream.h"
#include "repeat/repeat.h"
#include "scope/scope.h"
#include "step/step_engine.h"
#include "timing/timing_engine.h"

#include <sys/prctl.h>

static struct engine *assemble(const struct engine_options *options, struct profile *profile,
                               GError **error)
{
    static const struct strategy *const strategies[] = {[ENGINE_FAST] = &fast_strategy,
                                                        [ENGINE_STEP] = &step_strategy,
                                                        [ENGINE_TIMING] = &timing_strategy};
    const struct scope *scope = &options->scope;
    if (!process_check_proc(error) || (scope->start && !location_check(scope->start, error)) ||
        (scope->stop && !location_check(scope->stop, error)) ||
        (options->pinning.cpu != CPU_HOST && !cpu_level_check_host(options->pinning.cpu, error)))
        return NULL;
    struct engine *engine = engine_new(options, strategies[options->kind], profile);
    scope_install(engine);
    if (options->debugging)
        control_install(engine);
    if (pins_anything(&options->pinning))
        repeat_install(engine);
    if (options->observer)
        stream_install(engine);
    if (options->kind == ENGINE_TIMING)
        scope_listen(engine, &timing_listener);
    return engine;
}

/* Changes to optally's own surroundings, made once the program can no longer inherit them. */
static void prepare_tracer(struct engine *engine)
{
    enum { TIMER_SLACK = 1000 }; /* in nanoseconds; the usual 50 µs is longer than most naps */
    own_signals_enable_wakeups();
    prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){engine->file_limit.rlim_max, engine->file_limit.rlim_max});
}

static struct engine *fail_to_start(struct engine *engine, GError **error)
{
    if (engine->failure)
        g_propagate_error(error, g_error_copy(engine->failure));
    engine_free(engine);
    return NULL;
}

static struct engine *finish_starting(struct engine *engine)
{
    if (engine->options.debugging)
        own_signals_unblock(&engine->own_signals);
    return engine;
}

struct engine *engine_launch(char *const *argv, const struct engine_options *options,
                             struct profile *profile, GError **error)
{
    struct engine *engine = assemble(options, profile, error);
    if (!engine)
        return NULL;
    struct launch launch = {argv, options->keep_aslr,
                            .signal_mask = &engine->own_signals.mask_before,
                            .fixes_layout = options->pinning.repeatable};
    engine->first_pid = process_launch(&launch, &engine->stops, error);
    if (!engine->first_pid)
        return fail_to_start(engine, error);
    prepare_tracer(engine);
    if (launch.aslr_refused && options->pinning.repeatable)
        profile_add_unpinned(profile, "address randomisation");
    if (launch.aslr_refused)
        engine_warn(engine, "address randomisation cannot be switched off here, so counts may "
                            "vary a little from run to run");
    struct thread *thread = thread_new(engine, engine->first_pid);
    thread_note_stop(thread);
    tracee_load_registers(&thread->tracee);
    engine_begin_program(thread, engine->first_pid);
    if (!thread->ended) {
        space_refresh(thread->space);
        regions_begin_thread(thread);
        halt_completely(engine);
    }
    return engine->failure ? fail_to_start(engine, error) : finish_starting(engine);
}

static bool attach_threads(struct engine *engine, const GArray *tids, GError **error)
{
    pid_t pid = engine->first_pid;
    /* The first thread may have ended already, and then has no memory to show. */
    struct space *space = space_new(engine, g_array_index(tids, pid_t, 0), NULL, error);
    if (space)
        space->pid = pid;
    struct process *process = process_new(engine, pid, false);
    for (guint i = 0; i < tids->len; i++) {
        struct thread *thread = thread_new(engine, g_array_index(tids, pid_t, i));
        struct stop stop;
        if (space) {
            thread_join(thread, process, space);
            thread->ran_natively = true;
            regions_begin_thread(thread);
        } else if (stop_queue_wait_for(&engine->stops, thread->tracee.tid, &stop)) {
            thread->signals.due = stop.signal;
            detach_thread(thread);
        }
    }
    g_rc_box_release(process);
    if (!space)
        return false;
    halt_completely(engine);
    if (space->threads->len == 0)
        return fail(error, "cannot attach to %d: it has just exited", pid);
    if (!tracee_is_64_bit(&((struct thread *)space->threads->pdata[0])->tracee))
        return fail(error, "cannot attach to %d: optally counts x86-64 programs only", pid);
    for (guint i = 0; i < space->threads->len; i++)
        rseq_take_over(space->threads->pdata[i]);
    space_refresh(space);
    hooks_catch_up(space);
    return !engine->failure;
}

struct engine *engine_attach(pid_t pid, const struct engine_options *options,
                             struct profile *profile, GError **error)
{
    struct engine *engine = assemble(options, profile, error);
    if (!engine)
        return NULL;
    engine->first_pid = pid;
    engine->attached = true;
    prepare_tracer(engine);
    g_autoptr(GArray) tids = process_attach(pid, error);
    return tids && attach_threads(engine, tids, error) ? finish_starting(engine)
                                                       : fail_to_start(engine, error);
}
