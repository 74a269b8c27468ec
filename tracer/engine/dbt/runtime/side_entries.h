/* Side entries: small fragments that lead into a graph where it was not built to be entered. A side
 * entry counts what comes through it, unless it only adds a kind of entry to an entry
 * point. */
#ifndef DBT_RUNTIME_SIDE_ENTRIES_H
#define DBT_RUNTIME_SIDE_ENTRIES_H

#include "dbt/cache/cache.h"

/* An entry point to a graph's block. NULL if the cache is full. */
struct entry_point *side_entry_add(struct cache *cache, struct fragment *host, size_t block,
                                   enum entry_kind kind);
/* False if the cache is full. */
bool side_entry_add_kind(struct cache *cache, struct entry_point *entry_point,
                         enum entry_kind kind);

#endif
