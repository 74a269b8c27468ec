/* Tells the copies which system calls they must ask the tracer about. */
#ifndef DBT_RUNTIME_WATCHED_SYSCALLS_H
#define DBT_RUNTIME_WATCHED_SYSCALLS_H

#include "dbt/cache/cache.h"

void watched_syscalls_open(struct cache *cache);
void watched_syscalls_add(struct cache *cache, long number);
/* For a thread that is about to enter the cache. If it is its space's only one, it also learns the
 * *gaps* in which it may map and unmap data unasked, as the loader does a dozen times. */
void watched_syscalls_update(struct cache *cache, const struct thread *thread);
/* For a space that has gained code. */
void watched_syscalls_forget_gaps(const struct space *space);

#endif
