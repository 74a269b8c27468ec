/* The copies that a cache has kept from an earlier process, of code that its present one has not
 * mapped. Nothing leads to them until the same code appears at the same addresses. */
#ifndef DBT_CACHE_DORMANT_H
#define DBT_CACHE_DORMANT_H

#include "cache.h"

GArray *dormant_new(void);
/* For a space that has ended: its files' code goes dormant, and any other is forgotten. So are the
 * `spanning` fragments, since the next space may map only one of their ranges. */
void dormant_keep_all(struct cache *cache);
/* For the next space: wakes the code that it has, and takes the rest out of the lookup table. */
void dormant_settle(struct cache *cache);
/* For code that has been mapped: wakes the copies that are of it, and forgets any others there. */
void dormant_wake(struct cache *cache, const struct code_range *range);
/* Before a copy is made that branches straight to this address. */
void dormant_forget(struct cache *cache, program_address address);
/* Whether dormant_wake would find any to wake. */
bool dormant_has(const struct cache *cache, const struct code_range *range);

#endif
