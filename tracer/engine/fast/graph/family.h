/* A family: a graph that runs often, and the graphs near it that it often jumps to. Together they
 * become one. */
#ifndef FAST_GRAPH_FAMILY_H
#define FAST_GRAPH_FAMILY_H

#include "graph.h"

enum { MOST_MEMBERS = 32 };

struct family {
    size_t member_count, block_count, step_count, size;
    struct fragment *members[MOST_MEMBERS];
    /* The members' blocks, clones too. */
    struct family_block {
        const struct fragment *member;
        const struct block *block;
        uint64_t distance; /* from the first member's entry */
        struct traffic traffic;
    } blocks[MOST_BLOCKS];
};

/* Of this graph alone. `counters` are a thread's. */
void family_begin(struct family *family, struct fragment *graph, const uint64_t *counters);
void family_add_neighbours(struct family *family, const struct cache *cache,
                           const uint64_t *counters, uint64_t least_runs);
/* The members' own blocks, connected and in the program's order, each with the traffic of all its
 * copies. What has never run can be left out, to be found again if it ever does. */
void family_gather(struct family *family, const struct cache *cache, bool drops_unused,
                   struct graph *graph);

#endif
