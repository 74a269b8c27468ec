/* Gives a thread that stopped anywhere in the cache the program's own state, between two of the
 * program's instructions, and takes back what was counted and has not run. */
#ifndef FAST_RECOVERY_H
#define FAST_RECOVERY_H

#include "cache.h"

/* False if the thread was nowhere that copied code could have taken it. */
bool recover(struct cache *cache, struct thread *thread);

#endif
