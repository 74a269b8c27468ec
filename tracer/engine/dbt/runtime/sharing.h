/* Processes that run at the same time share one cache while they have just the same code, as the
 * compilers of a parallel build do. Each thread still has its own context, and so its own counters.
 *
 * A forked child inherits its parent's cache. A new program starts in one of its own, since it maps
 * its libraries one by one; when it needs more translated, it goes over to a larger cache of its
 * kind. A process parts from the others as soon as its code changes, and before it confines itself.
 */
#ifndef DBT_RUNTIME_SHARING_H
#define DBT_RUNTIME_SHARING_H

#include "dbt/cache/cache.h"

/* Whether the cache may pass to or from the thread's process at all. */
bool sharing_is_possible(const struct cache *cache, const struct thread *thread);

/* For a thread that asks for a translation: whether it should stop, to go over to another cache. */
bool sharing_is_due(const struct thread *thread);
/* Before a stopped thread enters its cache: goes over to another, or sends the others away. The
 * thread may end meanwhile. If `must_leave` remains, the caller dismantles the cache. */
void sharing_settle(struct thread *thread);
/* Takes a space out of its shared cache, which the others keep. */
void sharing_part(struct space *space);

/* For a space whose code or hooks change at these addresses. True if its cache is not to hear of
 * that until the space has it alone. */
bool sharing_ends_with_change(struct space *space, struct address_range addresses);
/* Whether the space must part from the others before this call. */
bool sharing_ends_with_call(struct space *space, const struct system_call *call);

/* For the strategy's `prepare_syscall` and `fork`. */
void sharing_prepare_call(struct thread *thread, const struct system_call *call);
void sharing_fork(struct space *child, const struct space *parent);

#endif
