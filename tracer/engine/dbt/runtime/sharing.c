#include "sharing.h"
#include "core/core.h"
#include "core/own_mappings.h"
#include "core/syscalls.h"
#include "dbt/cache/dormant.h"
#include "dbt/cache/pages.h"
#include "fast_space.h"
#include "scope/hooks.h"
#include "watched_syscalls.h"

#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

/* In bytes of metadata. The growth between two looks for a host doubles with each parting. */
enum { BETWEEN_LOOKS = 1 << 16, MOST_DOUBLINGS = 14 };
/* How much more a host must have than the space's own cache came with. Translating that takes
 * several times as long as going over. */
enum { LEAST_GAIN = 1 << 20 };

/* Those after which is_unconfined may no longer hold. */
static const long confining_calls[] = {SYS_setuid,  SYS_setreuid,  SYS_setresuid, SYS_capset,
                                       SYS_seccomp, SYS_prctl,     SYS_unshare,   SYS_setns,
                                       SYS_chroot,  SYS_pivot_root};

static void watch_confining_calls(struct cache *cache)
{
    for (size_t i = 0; i < G_N_ELEMENTS(confining_calls); i++)
        watched_syscalls_add(cache, confining_calls[i]);
}

/* A cache is writable code, so it never passes into or out of a sandbox, or to a process with other
 * rights. */
static bool is_unconfined(const struct cache *cache, const struct thread *thread)
{
    struct thread_status status;
    return thread_status_read(thread->tracee.tid, &status) &&
           thread_status_has_own_rights(&status) && thread_status_own_sandboxes(&status) == 0 &&
           !thread->space->call_rules.dispatches &&
           own_mapping_is_reachable(thread->tracee.tid, cache->areas.file);
}

/* Whether its copies depend on no more than its code and its hooks. */
static bool is_ordinary(const struct space *space)
{
    const struct engine *engine = space->engine;
    return !engine->options.patch && !engine->options.debugging &&
           !space->strategy->measures_time && !space->scope->go_switch &&
           !fast_state(space)->unwatched;
}

bool sharing_is_possible(const struct cache *cache, const struct thread *thread)
{
    return !cache->full && cache->areas.views->len <= MOST_MOVED_AREAS &&
           is_ordinary(thread->space) && is_unconfined(cache, thread);
}

static bool has_only_file_code(const struct space *space)
{
    for (guint i = 0; i < space->code->len; i++) {
        const struct code_range *range = &g_array_index(space->code, struct code_range, i);
        if (!range->stable || range->generated || range->moved)
            return false;
    }
    return true;
}

static bool is_candidate(const struct space *space)
{
    const struct fast_space *fast = fast_state(space);
    return fast && fast->cache && !fast->must_leave && !fast->cache->full &&
           !fast->cache->write_guard && fast->cache->areas.views->len <= MOST_MOVED_AREAS &&
           fast->avoided->len == 0 && space->threads->len > 0 && !space->code_stale &&
           !hooks_next(space, 0) && !space->has_rseq && is_ordinary(space) &&
           has_only_file_code(space);
}

static bool have_same_files(const struct space *one, const struct space *other)
{
    if (one->code->len != other->code->len)
        return false;
    for (guint i = 0; i < one->code->len; i++) {
        const struct code_range *a = &g_array_index(one->code, struct code_range, i),
                                *b = &g_array_index(other->code, struct code_range, i);
        if (!is_same_code(a, b) || a->addresses.start != b->addresses.start ||
            a->addresses.end != b->addresses.end)
            return false;
    }
    return true;
}

static bool has_private_code(const struct space *space)
{
    for (guint i = 0; i < space->code->len; i++) {
        struct address_range range = g_array_index(space->code, struct code_range, i).addresses;
        size_t count = (range.end - range.start) / PAGE_BYTES;
        g_autofree bool *is_private = g_new(bool, count);
        memory_find_private_pages(space->memory, range.start, count, is_private);
        if (memchr(is_private, true, count))
            return true;
    }
    return false;
}

/* The space of its kind that has the largest cache, if going over to that pays. */
static const struct space *find_host(const struct space *space)
{
    const struct space *host = space;
    const GPtrArray *spaces = space->engine->spaces;
    if (!is_candidate(space))
        return NULL;
    for (guint i = 0; i < spaces->len; i++) {
        const struct space *other = spaces->pdata[i];
        if (is_candidate(other) &&
            fast_state(other)->cache->metadata_bytes > fast_state(host)->cache->metadata_bytes &&
            cache_mode_equal(fast_state(other)->cache->mode, fast_state(space)->cache->mode) &&
            have_same_files(space, other))
            host = other;
    }
    size_t least = fast_state(space)->cache->inherited_bytes + LEAST_GAIN;
    return host != space && fast_state(host)->cache->metadata_bytes >= least ? host : NULL;
}

/* That host's cache, if /proc has nothing against it. */
static struct cache *choose_host(const struct thread *thread)
{
    const struct space *space = thread->space, *host = find_host(space);
    if (!host)
        return NULL;
    struct cache *cache = fast_state(host)->cache;
    /* First, so that the host cannot confine itself unseen once it has been looked at. */
    watch_confining_calls(cache);
    return sharing_is_possible(cache, thread) && is_unconfined(cache, host->threads->pdata[0]) &&
                   !has_private_code(space) && !has_private_code(host)
               ? cache
               : NULL;
}

bool sharing_is_due(const struct thread *thread)
{
    struct fast_space *fast = fast_state(thread->space);
    size_t bytes = fast->cache->metadata_bytes;
    if (bytes <
        fast->bytes_at_look + ((size_t)BETWEEN_LOOKS << MIN(fast->partings, MOST_DOUBLINGS)))
        return false;
    fast->bytes_at_look = bytes;
    return fast->wants_to_share = choose_host(thread);
}

static bool is_oldest(const struct space *space)
{
    return fast_state(space)->cache->spaces->pdata[0] == space;
}

static void join(struct cache *cache, struct space *space)
{
    g_ptr_array_add(cache->spaces, space);
    fast_state(space)->cache = cache;
    fast_state(space)->is_past_pool = true;
    fast_state(space)->bytes_at_look = cache->metadata_bytes;
    statistic_add(cache->diagnostics, CACHE_JOINS, 1);
    LOG(cache->diagnostics, LOG_CACHE, "process %d shares the cache of process %d", space->pid,
        ((const struct space *)cache->spaces->pdata[0])->pid);
}

/* Both caches want the same addresses, so its own must go first. That goes to the pool, for the
 * next process to start in; or else it is left to be mapped again. */
static void go_over(struct thread *thread)
{
    struct fast_space *fast = fast_state(thread->space);
    if (!find_host(thread->space) || !fast_take_cache_out(thread))
        return;
    /* The host may have ended meanwhile. */
    struct cache *larger = choose_host(thread);
    if (!larger)
        return;
    if (!cache_map_missing_areas(larger, thread)) {
        areas_forget(&larger->areas, thread->space);
        fast->partings = MOST_DOUBLINGS;
        return;
    }
    fast->passes_cache_on = true;
    fast_give_up_cache(thread->space);
    join(larger, thread->space);
}

static struct thread *thread_to_inject(const struct space *space)
{
    for (guint i = 0; i < space->threads->len; i++) {
        struct thread *thread = space->threads->pdata[i];
        if (thread_is_stopped(thread) && !thread->signals.due && !thread->syscall.in_progress &&
            !thread->needs_trap_stop && !thread->tracee.group_stopped)
            return thread;
    }
    return NULL;
}

/* The oldest space has the most to lose, so it keeps the cache if it can get the others out. */
static void send_others_away(struct space *space)
{
    struct cache *cache = fast_state(space)->cache;
    while (space->threads->len > 0 && cache_is_shared(cache)) {
        struct space *other = cache->spaces->pdata[1];
        fast_state(other)->must_leave = true;
        halt_space(other);
        struct thread *thread = thread_to_inject(other);
        if (thread)
            fast_dismantle(thread);
        if (fast_state(other)->cache == cache)
            return;
    }
    if (space->threads->len == 0 || areas_missing(&cache->areas, space) > 0)
        return;
    struct fast_space *fast = fast_state(space);
    fast_select_cache(space);
    for (guint i = 0; i < fast->unheard_changes->len; i++)
        pages_forget(cache, g_array_index(fast->unheard_changes, struct address_range, i));
    g_array_set_size(fast->unheard_changes, 0);
    dormant_settle(cache);
    fast->must_leave = false;
}

void sharing_settle(struct thread *thread)
{
    struct space *space = thread->space;
    struct fast_space *fast = fast_state(space);
    if (fast->must_leave && is_oldest(space) && cache_map_missing_areas(fast->cache, thread) &&
        cache_set_heritable(fast->cache, thread, false))
        send_others_away(space);
    else if (fast->wants_to_share)
        go_over(thread);
    fast->wants_to_share = false;
}

void sharing_part(struct space *space)
{
    struct cache *cache = g_steal_pointer(&fast_state(space)->cache);
    areas_forget(&cache->areas, space);
    g_ptr_array_remove(cache->spaces, space);
    fast_select_cache(cache->spaces->pdata[0]);
}

static void end_sharing(struct space *space)
{
    struct fast_space *fast = fast_state(space);
    if (fast->must_leave)
        return;
    fast->must_leave = true;
    fast->partings++;
    interrupt_space(space);
}

bool sharing_ends_with_change(struct space *space, struct address_range addresses)
{
    const struct fast_space *fast = fast_state(space);
    if (!fast->must_leave && !cache_is_shared(fast->cache))
        return false;
    g_array_append_val(fast->unheard_changes, addresses);
    end_sharing(space);
    return true;
}

/* A sandbox might also refuse the areas that the space still lacks. */
bool sharing_ends_with_call(struct space *space, const struct system_call *call)
{
    const struct cache *cache = fast_state(space)->cache;
    if ((!cache_is_shared(cache) && areas_missing(&cache->areas, space) == 0 &&
         !areas_are_heritable(&cache->areas, space)) ||
        (call->number == SYS_prctl && !call_rules_are_set_by(call)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(confining_calls); i++) {
        if (call->number == confining_calls[i]) {
            end_sharing(space);
            return true;
        }
    }
    return false;
}

/* Its only thread forks, so nothing changes between this answer and the call. */
static bool can_share_with_child(const struct space *space)
{
    return space->threads->len == 1 && !space->engine->options.scope.no_children &&
           is_candidate(space);
}

static void prepare_fork(struct thread *thread, uint64_t flags)
{
    const uint64_t harmless =
        CSIGNAL | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_PIDFD;
    struct cache *cache = fast_select_cache(thread->space);
    bool shares = !(flags & ~harmless) && can_share_with_child(thread->space) &&
                  is_unconfined(cache, thread) && cache_map_missing_areas(cache, thread);
    if (shares)
        watch_confining_calls(cache);
    if (!cache_set_heritable(cache, thread, shares))
        fast_dismantle(thread);
}

void sharing_prepare_call(struct thread *thread, const struct system_call *call)
{
    struct space *space = thread->space;
    if (!fast_select_cache(space))
        return;
    if (call->number == SYS_fork || call->number == SYS_clone || call->number == SYS_clone3) {
        uint64_t flags = syscalls_clone_flags_of(space, call);
        if (!(flags & CLONE_VM))
            prepare_fork(thread, flags);
    } else if (sharing_ends_with_call(space, call)) {
        sharing_settle(thread);
        if (fast_state(space)->must_leave)
            fast_dismantle(thread);
    }
}

void sharing_fork(struct space *child, const struct space *parent)
{
    const struct fast_space *from = fast_state(parent);
    if (!from || !from->cache || !areas_are_heritable(&from->cache->areas, parent))
        return;
    struct fast_space *fast = fast_space_of(child);
    fast->busy = from->busy;
    fast->had_budget = from->had_budget;
    /* A fork by `int $0x80` has not been prepared. */
    fast->must_leave =
        !areas_inherit(&from->cache->areas, child, parent) || !can_share_with_child(parent);
    join(from->cache, child);
}
