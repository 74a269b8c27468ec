/* Write-protects the hot pages of code that is writable, so that their copies need not check it.
 *
 * The protection is userfaultfd's, which the program cannot see: a write, even the kernel's, just
 * waits while the tracer retires the page's copies. Without privileges the kernel's would fail, and
 * kernel_writes.h forestalls that. Where there is no userfaultfd, the checks stay. */
#ifndef DBT_RUNTIME_WRITE_GUARD_H
#define DBT_RUNTIME_WRITE_GUARD_H

#include "dbt/cache/cache.h"

/* How often a graph that checks its bytes must have run for its page to be guarded; 0 for never. */
uint64_t write_guard_threshold(const struct cache *cache, const struct fragment *graph);
/* Guards that graph's pages and retires their copies. The first time, it only stops a thread. */
void write_guard_add(struct cache *cache, const struct fragment *graph);
/* For a stopped thread: makes the guard if one is wanted. The thread may end meanwhile. */
void write_guard_open(struct cache *cache, struct thread *thread);
/* Lets the writes go on that are waiting. True if there were any. */
bool write_guard_serve(struct cache *cache);
/* Whether the guard is one under which the kernel's writes fail. Copies then ask about every call.
 */
bool write_guard_fails_kernel(const struct cache *cache);
/* Before a write to these addresses that the guard cannot hold up. */
void write_guard_release(struct cache *cache, struct address_range addresses);
/* For each call that is asked about. Too many of them make the guard pause. */
void write_guard_note_call(struct cache *cache);
/* For pages whose copies have been forgotten. */
void write_guard_remove(struct cache *cache, struct address_range addresses);
void write_guard_close(struct cache *cache);

#endif
