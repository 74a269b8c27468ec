/* Keeps the caches of processes that have ended, for later ones.
 *
 * Without address randomisation, a program has its code at the same addresses in every process. So
 * a new process can map an old cache, and find its code translated and laid out. A cache holds no
 * counts in between. */
#ifndef DBT_RUNTIME_CACHE_POOL_H
#define DBT_RUNTIME_CACHE_POOL_H

#include "dbt/cache/cache.h"

/* For a space's last thread, as it leaves. */
bool cache_pool_wants(const struct cache *cache, const struct thread *thread);
/* Takes over a cache from its only space, which has no context in it any more. */
void cache_pool_add(struct cache *cache);
/* Maps the most fitting one into a new space. NULL if there is none. */
struct cache *cache_pool_take(struct thread *thread, const GArray *avoided);
void cache_pool_free(struct engine *engine);

#endif
