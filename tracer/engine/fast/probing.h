/* For tests: reaches every emitted sequence, and interrupts threads at every position of them.
 *
 * With OPTALLY_TEST_INTERRUPT_AFTER=N in the environment, a thread that enters the cache is
 * stepped through about N instructions of the copy, and then gets a SIGURG. With
 * OPTALLY_TEST_HASTY set, a fragment is hot as soon as it has run once. With
 * OPTALLY_TEST_PATHS set, there are no graphs. */
#ifndef FAST_PROBING_H
#define FAST_PROBING_H

#include "cache.h"

/* In place of resuming the thread. False if it does nothing. */
bool probing_interfere(struct cache *cache, struct thread *thread);

bool probing_is_hasty(void);
bool probing_wants_paths(void);

#endif
