/* Foresees where the kernel writes the program's memory. Without privileges a write guard cannot
 * hold up such a write, which would fail instead, so the page must be released before it. */
#ifndef DBT_RUNTIME_KERNEL_WRITES_H
#define DBT_RUNTIME_KERNEL_WRITES_H

#include "dbt/cache/cache.h"

/* Has a new cache's copies ask about the calls that matter before there is a guard. */
void kernel_writes_watch(struct cache *cache);
/* For a thread that asks about a call, and is going to make it in the copy. */
void kernel_writes_before_call(struct thread *thread, const struct system_call *call);
/* The strategy's `before_kernel_writes`. */
void kernel_writes_before_resume(struct thread *thread);
/* For a thread that is about to call `exit`. No guard, however privileged, can hold up what the
 * kernel writes then. The thread may end meanwhile. */
void kernel_writes_before_exit(struct thread *thread);
/* From now on the kernel may write these addresses at any time. */
void kernel_writes_lend(struct space *space, struct address_range addresses);
/* False if it may write anywhere at any time. */
bool kernel_writes_are_foreseeable(const struct space *space);
/* Whether the kernel may write there without a further call of these functions. */
bool kernel_writes_may_reach(const struct space *space, struct address_range addresses);

#endif
