/* Porches: small fragments that lead into a graph where it was not built to be entered. A porch
 * counts what comes through it, unless it only adds a landing to an entrance. */
#ifndef FAST_GRAPH_PORCHES_H
#define FAST_GRAPH_PORCHES_H

#include "../translate.h"

/* An entrance to a graph's block. NULL if the cache is full. */
struct entrance *porch_add_entrance(struct cache *cache, struct fragment *host, size_t block,
                                    bool landing);
/* For an entrance to a graph or a porch. False if the cache is full. */
bool porch_add_landing(struct cache *cache, struct entrance *entrance);

#endif
