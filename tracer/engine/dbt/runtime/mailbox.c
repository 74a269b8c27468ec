#include "mailbox.h"
#include "banks.h"
#include "contexts.h"
#include "core/syscalls.h"
#include "dbt/cache/links.h"
#include "fast_space.h"
#include "kernel_writes.h"
#include "promotion.h"
#include "scope/generated_targets.h"
#include "scope/hooks.h"
#include "sharing.h"
#include "translate.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Long enough for a translation. A `pause` takes 10 to 40 ns. */
enum { SPINS = 4000 };

static void futex(_Atomic uint32_t *word, int operation, uint32_t value)
{
    syscall(SYS_futex, word, operation, value, NULL);
}

/* Where no thread may sleep, `spins` stays 0. */
static void follow_contention(struct cache *cache)
{
    uint32_t spins = cache->space->engine->contention.is_crowded ? 1 : SPINS;
    if (cache->common->spins && cache->common->spins != spins)
        cache->common->spins = spins;
}

void mailbox_open(struct cache *cache)
{
    cache->common->spins = SPINS;
    follow_contention(cache);
}

static bool allows_futex(const struct cache *cache, int operation)
{
    struct system_call call = {SYS_futex, .arguments = {cache->common_area.address, operation, 1}};
    return call_rules_allow(&cache->space->call_rules, &call, 0);
}

void mailbox_obey_call_rules(struct cache *cache)
{
    if (!allows_futex(cache, FUTEX_WAIT) || !allows_futex(cache, FUTEX_WAKE))
        cache->common->spins = 0;
}

/* The tracer can wait for one futex at most, so a thread waits for this one in its place. */
static void *relay_alarms(void *data)
{
    struct cache *cache = data;
    while (!cache->relay.ending) {
        futex(&cache->common->alarm, FUTEX_WAIT, 0);
        if (atomic_exchange(&cache->common->alarm, 0))
            pthread_kill(cache->relay.tracer, SIGCHLD);
    }
    return NULL;
}

static bool has_relay(struct cache *cache)
{
    struct relay *relay = &cache->relay;
    if (!relay->running) {
        relay->tracer = pthread_self();
        relay->running = pthread_create(&relay->thread, NULL, relay_alarms, cache) == 0;
    }
    return relay->running;
}

void mailbox_doze(struct cache *cache, struct sleep *sleep)
{
    struct common *common = cache->common;
    bool is_awaited = g_ptr_array_find(cache->spaces, sleep->futex_owner, NULL);
    if (common->spins == 0 || (!is_awaited && !has_relay(cache))) {
        sleep->is_brief = true;
        return;
    }
    if (is_awaited)
        sleep->futex = &common->bell;
    common->futex_to_wake =
        cache->common_area.address +
        (is_awaited ? offsetof(struct common, bell) : offsetof(struct common, alarm));
    common->tracer_asleep = true;
}

void mailbox_close(struct cache *cache)
{
    if (!cache->relay.running)
        return;
    cache->relay.ending = true;
    cache->common->alarm = 1;
    futex(&cache->common->alarm, FUTEX_WAKE, 1);
    pthread_join(cache->relay.thread, NULL);
}

static cache_address answer_syscall(struct thread *thread, const struct exit *exit)
{
    const uint64_t *saved = context_of(thread)->shared->registers;
    cache_address behind = arena_address(exit->fragment->arena, exit->site + REL32_SIZE);
    struct system_call call = {.number = (int)saved[GPR_RAX]};
    for (size_t i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = saved[syscall_argument_gprs[i]];
    if (sharing_ends_with_call(thread->space, &call) ||
        syscalls_matter(thread, call.number, call.arguments))
        return 0;
    kernel_writes_before_call(thread, &call);
    return behind;
}

static cache_address answer_region(struct cache *cache, struct thread *thread,
                                   const struct exit *exit)
{
    struct fragment *stub = exit->fragment;
    cache_address behind = arena_address(stub->arena, exit->site + REL32_SIZE);
    generated_targets_verify(cache->space, exit->target);
    const struct hook *hook = hooks_find(cache->space, exit->target);
    if (!hook || stub->retired)
        return 0;
    uint32_t region =
        hooks_opened_region(cache->space, hook, context_of(thread)->shared->registers[GPR_RAX]);
    return banks_choose(cache, thread, region) ? behind : 0;
}

static void note_request(const struct cache *cache, const struct thread *thread,
                         const struct exit *exit)
{
    static const enum statistic causes[] = {
        [EXIT_DIRECT] = REQUESTS_FOR_LINK,
        [EXIT_MISS] = REQUESTS_FOR_LOOKUP,
        [EXIT_SYSCALL] = REQUESTS_FOR_SYSCALL,
        [EXIT_TO_TRACER] = REQUESTS_FOR_HOOK,
        [EXIT_TO_STEPPER] = REQUESTS_FOR_STEP,
        [EXIT_STALE] = REQUESTS_FOR_CHANGED_CODE,
        [EXIT_RECORDS_FULL] = REQUESTS_FOR_RECORD_BUFFER,
        [EXIT_REGION] = REQUESTS_FOR_REGION,
        [EXIT_INDIRECT] = REQUESTS_FOR_LOOKUP,
    };
    statistic_add(cache->diagnostics, causes[exit->kind], 1);
    LOG(cache->diagnostics, LOG_REQUESTS, "thread %d: %s, from the fragment of %#" PRIx64,
        thread->tracee.tid, statistic_name(causes[exit->kind]),
        exit->fragment ? exit->fragment->entry.address & ~PAST_HOOK : 0);
}

/* 0 if the thread has to be stopped. */
static cache_address answer(struct cache *cache, struct thread *thread)
{
    const struct shared_context *shared = context_of(thread)->shared;
    uint32_t number = shared->request;
    if (number >= cache->exits->len)
        return 0;
    const struct exit *exit = cache_exit(cache, number);
    note_request(cache, thread, exit);
    context_of(thread)->call.in_progress = false;
    if (exit->kind == EXIT_SYSCALL)
        return answer_syscall(thread, exit);
    if (exit->kind == EXIT_REGION)
        return answer_region(cache, thread, exit);
    if (exit->kind == EXIT_RECORDS_FULL) {
        ring_swap(thread);
        return arena_address(exit->fragment->arena, exit->site + REL32_SIZE);
    }
    struct translation_request request = {exit_target(exit), exit->entry_kind};
    bool is_miss = exit->kind == EXIT_MISS;
    if (is_miss)
        request.entry.address = shared->registers[GPR_R11];
    if (is_miss ? request.entry.address >= USER_ADDRESS_LIMIT : exit->kind != EXIT_DIRECT)
        return 0;
    if (sharing_is_due(thread))
        return 0;
    struct entry_point *entry_point = translate(cache, request, NULL);
    if (!entry_point)
        return 0;
    if (!is_miss)
        links_connect(cache, number, entry_point);
    return entry_point_address(entry_point, request.kind);
}

static void serve(struct cache *cache, struct thread *thread)
{
    struct shared_context *shared = context_of(thread)->shared;
    fast_select_cache(thread->space);
    if (cache->diagnostics->test_hooks.all_hot && !fast_state(thread->space)->must_leave)
        promotion_hurry(cache);
    shared->answer = answer(cache, thread);
    if (!shared->answer) {
        context_of(thread)->interrupted = true;
        cache->interrupted_at = g_get_monotonic_time();
        tracee_interrupt(&thread->tracee);
        stop_queue_expect(&thread->engine->stops, thread->tracee.tid);
        return;
    }
    shared->waiting = 0;
    if (shared->asleep)
        futex(&shared->waiting, FUTEX_WAKE, 1);
}

static bool serve_askers(struct cache *cache, guint flag)
{
    bool any = false;
    cache->common->askers[flag] = false;
    for (guint i = flag; i < cache->contexts->len; i += ASKER_FLAGS) {
        const struct thread_context *context = cache->contexts->pdata[i];
        if (context->thread && context->thread->resume_state == THREAD_IN_CACHE &&
            !context->interrupted && context->shared->waiting) {
            serve(cache, context->thread);
            any = true;
        }
    }
    return any;
}

bool mailbox_serve(struct cache *cache)
{
    if (!cache->common->bell)
        return false;
    cache->common->bell = 0;
    follow_contention(cache);
    struct space *space = cache->space;
    bool any = false;
    for (guint flag = 0; flag < MIN(cache->contexts->len, ASKER_FLAGS); flag++)
        if (cache->common->askers[flag])
            any |= serve_askers(cache, flag);
    fast_select_cache(space);
    return any;
}
