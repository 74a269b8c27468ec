/* The fast engine: the program runs from the cache, unless native.c lets it out.
 *
 * The functions are for a strategy that uses the cache for some calls only. That passes all of
 * fast_strategy's callbacks on except `resume`, and its calls open and close through the tracer. */
#ifndef DBT_RUNTIME_FAST_ENGINE_H
#define DBT_RUNTIME_FAST_ENGINE_H

#include "core/strategy.h"

extern const struct strategy fast_strategy;

/* Runs the thread in the cache, or steps it. It stays stopped if there can be no cache. */
void fast_resume_in_cache(struct thread *thread);
/* Tells threads in the cache of the calls that others have left outside it. */
void fast_publish_suspensions(struct space *space);
/* Why the space can have no cache, as an errno; or 0. */
int fast_failure(const struct space *space);
/* A number that changes whenever code is translated. */
uint64_t fast_translations(const struct space *space);

#endif
