/* The timing strategy: the program runs its own code, with probes where regions begin and end.
 *
 * A function's entry is patched beforehand, and each of its return addresses when a call first
 * comes from there. The probes fill the thread's context with one record a call. When they
 * cannot go on alone they spin, and poll stops the thread: a trap would upset a program that blocks
 * SIGTRAP.
 *
 * A sample of the calls runs in the fast engine's code cache instead, to count
 * their instructions. */
#include "timing_engine.h"
#include "calibration.h"
#include "calls.h"
#include "clock.h"
#include "core/trap_guard.h"
#include "dbt/runtime/fast_engine.h"
#include "placement.h"
#include "probe_recovery.h"
#include "scope/hooks.h"
#include "scope/scope.h"
#include "scope/targets.h"
#include "uprobe_watch.h"

static void require_state(struct thread *thread)
{
    struct user_regs_struct *registers = thread_registers(thread);
    placement_open(thread->space);
    if (timing_thread_of(thread))
        return;
    thread->strategy_state[TIMING_DEPTH] = g_new0(struct timing_thread, 1);
    /* A new thread inherits the gs base that its parent was given. */
    if (g_hash_table_contains(timing_of(thread)->gs_bases, GSIZE_TO_POINTER(registers->gs_base)))
        registers->gs_base = 0;
}

/* The site whose probe starts the clock here, or NULL. A mark's lies before rip, since the engine
 * has moved the thread past it; running the mark again does no harm. */
static const struct site *opening_site(struct thread *thread)
{
    const struct detours *detours = timing_space_of(thread->space)->detours;
    program_address rip = thread_registers(thread)->rip;
    const struct site *site = detours_find(detours, rip);
    if (thread->scope->region.kind == REGION_MARKS)
        site = detours_find(detours, rip - MARK_LENGTH);
    return site && site->built && site->trampoline.start_clock ? site : NULL;
}

static bool is_new(const struct call *call)
{
    return !call->record.ticks && !call->ticks && !call->pauses;
}

/* This and choose_way_on return where the thread has to go on, or 0 for where it is. */
static cache_address start_clock(struct thread *thread)
{
    struct call *call = &timing_thread_of(thread)->call;
    const struct detours *detours = timing_space_of(thread->space)->detours;
    const struct site *site = opening_site(thread);
    if (site && is_new(call))
        call->may_loop = site->scan.may_loop;
    cache_address start =
        site ? site->trampoline.start_clock
             : detours_restart_after_switch(detours, thread_registers(thread)->rip);
    if (start) {
        probe_save_registers(timing_thread_of(thread)->context.contents, thread_registers(thread));
        return start;
    }
    call->record.ticks = (int64_t)clock_ticks();
    call->stopped = true;
    return detours_route(detours, thread_registers(thread)->rip);
}

static cache_address choose_way_on(struct thread *thread)
{
    const struct detours *detours = timing_space_of(thread->space)->detours;
    program_address rip = thread_registers(thread)->rip;
    if (thread->scope->region.kind != REGION_NONE && !timing_thread_of(thread)->call.record.ticks)
        return start_clock(thread);
    const struct site *site = detours_find(detours, rip);
    if (site && site->built && timing_thread_of(thread)->past_probes && thread->hook_passed)
        return site->trampoline.copy;
    return detours_route(detours, rip);
}

static void enter_probes(struct thread *thread)
{
    struct timing_thread *state = timing_thread_of(thread);
    struct user_regs_struct *registers = thread_registers(thread);
    if (state->call.treatment == CALL_TIMED && is_new(&state->call))
        calibrate_in_thread(thread);
    if (!thread_is_stopped(thread))
        return;
    cache_address way_on = choose_way_on(thread);
    if (way_on)
        registers->rip = way_on;
    registers->gs_base = gs_base_for(state->context);
    g_hash_table_add(timing_of(thread)->gs_bases, GSIZE_TO_POINTER(registers->gs_base));
    calls_fill_context(thread);
    state->past_probes = false;
}

static void resume_counted(struct thread *thread)
{
    fast_resume_in_cache(thread);
    if (!thread_is_stopped(thread) || !fast_failure(thread->space))
        return;
    g_autofree char *command = process_command(thread->process->pid);
    engine_warn(
        thread->engine,
        "cannot map the fast engine's memory into %s: %s; its calls are timed, but not counted",
        command, g_strerror(fast_failure(thread->space)));
    calls_ignore(thread);
}

static void resume(struct thread *thread)
{
    require_state(thread);
    calls_follow_engine(thread);
    bool probed = placement_prepare(thread);
    if (!thread_is_stopped(thread))
        return;
    if (probed && timing_thread_of(thread)->call.treatment == CALL_COUNTED) {
        resume_counted(thread);
        return;
    }
    fast_strategy.release(thread);
    trap_guard_leave(thread);
    trap_guard_restore_action(thread);
    if (!thread_is_stopped(thread))
        return;
    if (probed) {
        enter_probes(thread);
    } else {
        calls_ignore(thread);
        regions_close(thread);
    }
    /* The loader's mappings must get their probes before it calls into them. */
    bool may_load = (probed && thread->scope->loading) ||
                    (targets_may_load_unseen(thread->space) && !thread->engine->regions->exhausted);
    thread_resume(thread, THREAD_NATIVE, may_load ? RESUME_TO_SYSCALL : RESUME_FREELY, 0);
}

static void settle(struct thread *thread, const struct stop *stop)
{
    fast_strategy.settle(thread, stop);
    probe_recover_thread(thread);
}

/* The run is over, and this thread lives on. */
static void collect(struct thread *thread)
{
    if (timing_thread_of(thread))
        calls_ignore(thread);
}

static void release(struct thread *thread)
{
    if (!timing_thread_of(thread))
        return;
    calls_end_thread(thread);
    fast_strategy.release(thread);
    if (timing_thread_of(thread)->context.contents)
        context_pool_release(&timing_space_of(thread->space)->detours->contexts,
                             timing_thread_of(thread)->context);
    g_clear_pointer(&thread->strategy_state[TIMING_DEPTH], g_free);
}

static void follow_suspension(struct thread *thread, enum suspension_change change,
                              const struct suspension *suspension)
{
    require_state(thread);
    calls_follow_suspension(thread, change, suspension);
    /* Another thread may take the call up before this one is resumed again. */
    placement_publish_suspensions(thread->space);
}

static bool is_probed(const struct space *space)
{
    return timing_space_of(space) && timing_space_of(space)->detours;
}

static bool occupies(const struct space *space, struct address_range addresses)
{
    return fast_strategy.occupies(space, addresses) ||
           (is_probed(space) &&
            areas_find(&timing_space_of(space)->detours->areas, space, addresses));
}

static bool has_timed_call(const struct space *space)
{
    for (guint i = 0; i < space->threads->len; i++) {
        const struct thread *thread = space->threads->pdata[i];
        if (timing_thread_of(thread) && timing_thread_of(thread)->call.treatment == CALL_TIMED)
            return true;
    }
    return false;
}

static void vacate(struct thread *thread, struct address_range addresses)
{
    fast_strategy.vacate(thread, addresses);
    placement_withdraw(thread);
    if (has_timed_call(thread->space))
        engine_warn(thread->engine,
                    "optally had to take its probes out during a timed call, for a vfork child or "
                    "a mapping of the program's, and that call's time includes placing them again");
}

static bool needs_tracer(const struct timing_thread *state)
{
    const volatile struct timing_context *context = state->context.contents;
    bool last_call_has_ended = context->passive && state->was_open && context->events > 1;
    return context->request || last_call_has_ended;
}

static bool poll(struct space *space)
{
    bool any = fast_strategy.poll(space);
    if (is_probed(space))
        uprobe_watch_poll(space);
    for (guint i = 0; i < space->threads->len; i++) {
        const struct thread *thread = space->threads->pdata[i];
        struct timing_thread *state = timing_thread_of(thread);
        if (state && state->running && !state->interrupted && needs_tracer(state)) {
            tracee_interrupt(&thread->tracee);
            any = state->interrupted = true;
        }
    }
    return any;
}

static void doze(struct space *space, struct sleep *sleep)
{
    fast_strategy.doze(space, sleep);
    sleep->is_brief |= is_probed(space);
}

static void wake(struct space *space)
{
    fast_strategy.wake(space);
}

static void date_calls(struct space *space)
{
    fast_strategy.date_calls(space);
}

static void forget_code(struct space *space, struct address_range addresses)
{
    fast_strategy.forget_code(space, addresses);
}

static void close_space(struct space *space)
{
    calls_end_space(space);
    fast_strategy.close(space);
    placement_close(space);
}

static void withdraw(struct thread *thread)
{
    vacate(thread, EVERYWHERE);
}

static void refuse_shadow_stack(struct thread *thread, const char *command)
{
    GError *error = NULL;
    fail(&error, "cannot time %s: it uses a shadow stack", command);
    engine_abort(thread->engine, error);
}

const struct scope_listener timing_listener = {.suspension_changing = follow_suspension};

const struct strategy timing_strategy = {
    .resume = resume,
    .settle = settle,
    .collect = collect,
    .release = release,
    .forget_code = forget_code,
    .occupies = occupies,
    .vacate = vacate,
    .poll = poll,
    .doze = doze,
    .wake = wake,
    .date_calls = date_calls,
    .withdraw = withdraw,
    .refuse_shadow_stack = refuse_shadow_stack,
    .close = close_space,
    .measures_time = true,
};
