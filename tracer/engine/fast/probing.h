/* For tests: interrupts threads at every position of the emitted sequences.
 *
 * With OPTALLY_TEST_INTERRUPT_AFTER=N in the environment, a thread that enters the cache is
 * stepped through up to N instructions of the copy, and then gets a SIGURG. */
#ifndef FAST_PROBING_H
#define FAST_PROBING_H

#include "cache.h"

/* In place of resuming the thread. False if it does nothing. */
bool probing_interfere(struct cache *cache, struct thread *thread);

#endif
