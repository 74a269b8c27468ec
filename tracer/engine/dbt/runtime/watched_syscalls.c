#include "watched_syscalls.h"
#include "contexts.h"
#include "core/core.h"
#include "core/syscalls.h"
#include "write_guard.h"

enum { HIGHEST_SYSCALL = 1023 };

void watched_syscalls_open(struct cache *cache)
{
    uint8_t *watched = cache->common->watched_syscalls;
    for (long number = 0; number <= HIGHEST_SYSCALL; number++)
        if (watched[number] != WATCH_ALWAYS)
            watched[number] = syscalls_watch_for(cache->space, number);
    cache->watches_opens = cache->space->watches_opens;
}

void watched_syscalls_add(struct cache *cache, long number)
{
    cache->common->watched_syscalls[number] = WATCH_ALWAYS;
}

/* The first code, or mapping of ours, that ends above `from`. */
static struct address_range next_occupied(const struct cache *cache, program_address from)
{
    const GArray *code = cache->space->code;
    guint index = code_ranges_next(code, from);
    struct address_range next = index < code->len
                                    ? g_array_index(code, struct code_range, index).addresses
                                    : (struct address_range){USER_ADDRESS_LIMIT, UINT64_MAX};
    const struct address_range *ours =
        areas_find(&cache->areas, cache->space, (struct address_range){from, next.start});
    return ours ? *ours : next;
}

/* The lowest, where the latest libraries lie. */
static void list_gaps(const struct cache *cache, struct shared_context *shared)
{
    size_t count = 0;
    program_address from = 0;
    for (size_t passed = 0; passed < MOST_GAPS && from < USER_ADDRESS_LIMIT; passed++) {
        struct address_range occupied = next_occupied(cache, from);
        if (from < occupied.start)
            shared->gaps[count++] = (struct gap){-from, ~occupied.start};
        from = occupied.end;
    }
    shared->gap_bytes = (uint32_t)(count * sizeof(struct gap));
}

void watched_syscalls_update(struct cache *cache, const struct thread *thread)
{
    const struct space *space = cache->space;
    if (space->watches_opens && !cache->watches_opens)
        watched_syscalls_open(cache);
    bool watches_all = space->call_rules.judge_address || write_guard_fails_kernel(cache) ||
                       syscalls_watch_for(space, HIGHEST_SYSCALL + 1) != WATCH_NEVER;
    context_of(thread)->asks_about_all_calls = watches_all;
    context_of(thread)->call.in_progress = false;
    cache->common->watches_all_syscalls = watches_all;

    /* Another thread or strategy could fill a gap while this one runs. */
    if (space->threads->len == 1 && !space->code_stale && !space->strategy->measures_time &&
        !watches_all)
        list_gaps(cache, context_of(thread)->shared);
    else
        context_of(thread)->shared->gap_bytes = 0;
}

void watched_syscalls_forget_gaps(const struct space *space)
{
    const struct thread *only = space->threads->len == 1 ? space->threads->pdata[0] : NULL;
    if (only && context_of(only))
        context_of(only)->shared->gap_bytes = 0;
}
