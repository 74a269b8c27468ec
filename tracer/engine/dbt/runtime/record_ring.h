/* The tracer's side of a thread's records. The thread fills one chunk while the observer is given
 * the other, and asks through the mailbox when it wants to swap. */
#ifndef DBT_RUNTIME_RECORD_RING_H
#define DBT_RUNTIME_RECORD_RING_H

#include "dbt/cache/cache.h"

/* The places are distances from the gs base. */
struct ring {
    uint32_t chunk;          /* the one being filled; 0 while the thread is not in the cache */
    uint32_t read, full_end; /* `read` is in the other chunk until it has reached full_end */
    uint64_t next_switch;    /* a time: no switch of stacks that is still to be read is earlier */
    uint64_t stopped_at;     /* the time of the switch at `read`, or 0 */
};

/* Each does nothing unless there is an observer. */

/* For a thread that is about to run in the cache. */
void ring_begin(struct thread *thread);
/* For a thread that waits at an EXIT_RECORDS_FULL. */
void ring_swap(struct thread *thread);
/* Delivers full chunks until a thread rings the bell. True if there were any. */
bool rings_drain(const struct cache *cache);
/* Also delivers what running threads have written since, but for their present superblock. If it
 * `yields`, then only until a thread rings the bell. */
void rings_catch_up(const struct cache *cache, bool yields);
/* Delivers all that a thread has done, which has stopped at this translation entry and has its own
 * registers back. Without a translation entry, nothing is known of its last superblock. */
void ring_end(struct thread *thread, const struct fragment *fragment,
              const struct translation_entry *translation);

#endif
