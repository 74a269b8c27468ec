/* Translation: decode a graph, run the passes over it, emit it, and link it in. */
#ifndef DBT_RUNTIME_TRANSLATE_H
#define DBT_RUNTIME_TRANSLATE_H

#include "dbt/ir/graph.h"

struct translation_request {
    struct entry entry;
    enum entry_kind kind;
};

/* The entry point for an entry, translated if need be. NULL if there is no code there, if the cache
 * is full, or if an arena must be mapped first and no stopped `thread` is given. */
struct entry_point *translate(struct cache *cache, struct translation_request request,
                              struct thread *thread);
/* Runs the passes over blocks that are already decoded, emits them and links them in. */
struct fragment *translate_graph(struct cache *cache, struct arena *arena, struct graph *graph);

#endif
