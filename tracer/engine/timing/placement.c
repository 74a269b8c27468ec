#include "placement.h"

#include "core/patches.h"
#include "dbt/runtime/fast_engine.h"
#include "installation.h"
#include "scope/hooks.h"
#include "scope/scope.h"
#include "switch_sites.h"

enum { MOST_FAULTS = 8 };

static void add_role(struct detours *detours, program_address address, enum role role)
{
    const struct site *site = detours_find(detours, address);
    if (site)
        detours_require(detours, address, site->hooks, site->roles | role, site->region);
    else
        detours_require(detours, address, 0, role, 0);
}

/* An exception's landing pad calls one of these functions, where a probe sees that the timed call
 * has been unwound. */
static void find_landing_pads(struct detours *detours, const struct code_range *range)
{
    static const char *const names[] = {"__cxa_begin_catch", "_Unwind_Resume"};
    object_address address;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (object_find_symbol(range->known->object, names[i], &address) &&
            range_contains(range->addresses, address + range->bias))
            add_role(detours, address + range->bias, ROLE_LANDING_PAD);
}

static void find_switches(struct space *space, const struct code_range *range)
{
    /* Go's runtime has hooks instead. */
    if (range_contains(range->addresses, space->scope->go_switch))
        return;
    GHashTable *known = space->engine->options.timing->switch_sites;
    struct object *object = range->known->object;
    if (!g_hash_table_contains(known, object))
        g_hash_table_insert(known, object, switch_sites_find(object));
    const GArray *sites = g_hash_table_lookup(known, object);
    for (guint i = 0; i < sites->len; i++) {
        program_address address = g_array_index(sites, object_address, i) + range->bias;
        if (range_contains(range->addresses, address))
            add_role(timing_space_of(space)->detours, address, ROLE_SWITCH);
    }
}

static void follow_objects(struct space *space)
{
    for (guint i = 0; i < space->code->len; i++) {
        const struct code_range *range = &g_array_index(space->code, struct code_range, i);
        if (range->generated || range->shared ||
            !g_hash_table_add(timing_space_of(space)->searched,
                              GSIZE_TO_POINTER(range->addresses.start)))
            continue;
        find_landing_pads(timing_space_of(space)->detours, range);
        find_switches(space, range);
    }
}

/* The program has unmapped or replaced the code, and the engine has forgotten the patch. */
static void drop_lost_sites(struct space *space)
{
    struct detours *detours = timing_space_of(space)->detours;
    FOR_EACH_SITE(site, detours, 0, UINT64_MAX) {
        if (!site->built || patches_find(space, site->address))
            continue;
        if (site->roles & ROLE_RETURN)
            context_pool_forget_return(&detours->contexts, site->address);
        detours_require(detours, site->address, 0, 0, 0);
        g_hash_table_remove_all(timing_space_of(space)->searched);
    }
}

/* An rseq critical section needs no probe: it runs in place, where the kernel looks after it. */
static unsigned probed_kinds(const struct hook *hook)
{
    return hook ? hook->kinds & ~HOOK_SECTION : 0;
}

static void follow_hooks(struct space *space)
{
    struct detours *detours = timing_space_of(space)->detours;
    space->patches_stale = false;
    drop_lost_sites(space);
    /* The last call of --calls has yet to start from its probe. */
    if (space->engine->regions->exhausted)
        return;
    FOR_EACH_SITE(site, detours, 0, UINT64_MAX)
        if (site->hooks && !probed_kinds(hooks_find(space, site->address)))
            detours_require(detours, site->address, 0, site->roles, 0);
    for (const struct hook *hook = hooks_next(space, 0); hook;
         hook = hooks_next(space, hook->address + 1)) {
        const struct site *site = detours_find(detours, hook->address);
        if ((hook->kinds & HOOK_CALL) && hook->region >= MOST_REGIONS)
            engine_warn(space->engine,
                        "only the first %d functions that match are timed; narrow "
                        "the pattern",
                        MOST_REGIONS);
        else if (probed_kinds(hook))
            detours_require(detours, hook->address, probed_kinds(hook), site ? site->roles : 0,
                            hook->region);
    }
}

/* A call ends at its return address, wherever its tail calls have taken it. */
static void follow_return(struct thread *thread)
{
    struct space *space = thread->space;
    struct detours *detours = timing_space_of(space)->detours;
    program_address address = timing_thread_of(thread)->call.closer;
    if (thread->scope->region.kind != REGION_CALL ||
        context_pool_knows_return(&detours->contexts, address))
        return;
    /* Another thread that found the address in the table would return past a probe still
     * to come. */
    halt_space(space);
    if (!context_pool_add_return(&detours->contexts, address))
        engine_warn(thread->engine, "there are too many callers to time the calls of them all; "
                                    "narrow the pattern, or use --calls");
    else if (space_require_code(space, address))
        add_role(detours, address, ROLE_RETURN);
}

static bool give_context(struct thread *thread)
{
    struct detours *detours = timing_space_of(thread->space)->detours;
    struct pooled_context *context = &timing_thread_of(thread)->context;
    if (context->contents || context_pool_take(&detours->contexts, context))
        return true;
    halt_space(thread->space);
    if (thread->ended)
        return false;
    context_pool_grow(&detours->contexts, &detours->areas, thread);
    return !thread->ended && context_pool_take(&detours->contexts, context);
}

void placement_withdraw(struct thread *thread)
{
    struct space *space = thread->space;
    if (!timing_space_of(space) || !timing_space_of(space)->detours)
        return;
    halt_space(space);
    patches_lift_all(space);
    for (guint i = 0; i < space->threads->len; i++) {
        const struct thread *other = space->threads->pdata[i];
        if (timing_thread_of(other))
            timing_thread_of(other)->context.contents = NULL;
    }
    fast_strategy.vacate(thread, EVERYWHERE);
    areas_unmap(&timing_space_of(space)->detours->areas, thread);
    space->code_stale = true;
    g_clear_pointer(&timing_space_of(space)->detours, detours_free);
    g_hash_table_remove_all(timing_space_of(space)->searched);
    /* The suspended calls may go on unseen from here. */
    g_hash_table_remove_all(timing_space_of(space)->suspended);
    timing_space_of(space)->calibration = 0;
    space->patches_stale = true;
}

static bool give_up(struct thread *thread, const char *reason)
{
    if (!thread_is_stopped(thread))
        return false;
    g_autofree char *command = process_command(thread->process->pid);
    engine_warn(thread->engine,
                "%s cannot be timed from here on: %s; `optally count` can still "
                "count it",
                command, reason);
    timing_space_of(thread->space)->given_up = true;
    placement_withdraw(thread);
    return false;
}

void placement_open(struct space *space)
{
    if (timing_space_of(space))
        return;
    space->strategy_state[TIMING_DEPTH] = g_new0(struct timing_space, 1);
    timing_space_of(space)->searched = g_hash_table_new(NULL, NULL);
    timing_space_of(space)->suspended = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void placement_publish_suspensions(struct space *space)
{
    if (timing_space_of(space)->detours)
        context_pool_publish_suspensions(&timing_space_of(space)->detours->contexts, space);
    fast_publish_suspensions(space);
}

bool placement_prepare(struct thread *thread)
{
    struct space *space = thread->space;
    struct timing_space *state = timing_space_of(space);
    if (state->given_up || regions_are_done(thread->engine)) {
        placement_withdraw(thread);
        return false;
    }
    if (space->lenders) {
        engine_warn(thread->engine, "with --no-children, calls in other threads are not timed "
                                    "while a vfork child runs in the program's memory");
        return false;
    }
    if (!state->detours && !hooks_next(space, 0) && thread->scope->region.kind == REGION_NONE)
        return false;
    if (thread_registers(thread)->gs_base)
        return give_up(thread, "it uses the gs register, which the probes need");
    if (state->faults > MOST_FAULTS)
        return give_up(thread, "it has disabled the TSC, or unmapped the probes' memory");
    if (!state->detours)
        state->detours = detours_new(space);
    if (!give_context(thread))
        return give_up(thread, "it may not map or share more memory");

    follow_return(thread);
    if (space->patches_stale)
        follow_hooks(space);
    /* Landing pads and switches are probed from the first call on, since a program that starts up
     * may yet copy its code. In an attached one they are at once, lest a request wait for the
     * search. */
    state->follows_calls |= thread->scope->region.kind == REGION_CALL ||
                            (thread->engine->attached && thread->engine->options.scope.functions);
    if (state->follows_calls)
        follow_objects(space);
    if (state->detours->changed->len) {
        halt_space(space);
        if (!thread->ended)
            installation_update(state->detours, thread);
    }
    placement_publish_suspensions(space);
    return true;
}

void placement_close(struct space *space)
{
    if (!timing_space_of(space))
        return;
    g_clear_pointer(&timing_space_of(space)->detours, detours_free);
    g_hash_table_unref(timing_space_of(space)->searched);
    g_hash_table_unref(timing_space_of(space)->suspended);
    g_clear_pointer(&space->strategy_state[TIMING_DEPTH], g_free);
}
