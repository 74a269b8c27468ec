/* Copies and their counters are spread over several times the memory of the original code, which
 * costs a large program more in TLB misses than the counting does. Huge pages take that back. */
#ifndef DBT_RUNTIME_HUGE_PAGES_H
#define DBT_RUNTIME_HUGE_PAGES_H

#include "dbt/cache/cache.h"

/* Advice only: a kernel before 6.1 refuses it. */
void huge_pages_collapse(const struct area *area, size_t start, size_t end);
/* Moves what is in use to huge pages, once the program has shown that it is large. */
void huge_pages_tend(struct cache *cache);

#endif
