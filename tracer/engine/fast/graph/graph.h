/* A graph: the blocks of a function, or of a part of one, each copied once.
 *
 * Its branches go straight to their blocks, except that loops are cut: a loop's last edge leaves
 * the graph and is linked to an entrance. A call leaves too, and its return enters. So every pass
 * is finite, and a graph can be replaced under running threads.
 *
 * With one vertex for all that is outside, each pass is a cycle, and as much flows out of a vertex
 * as flows in. The edges of a spanning tree need no counters, then; the tree is made of those that
 * would cost the most.
 *
 *     discovery.c or layout_pass.c ─▶ edge_pass.c ─▶ tree_pass.c ─▶ emit_graph.c
 *
 * Records, tallies and fuel need to know a pass's way as it runs, so they use paths. */
#ifndef FAST_GRAPH_H
#define FAST_GRAPH_H

#include "../emitter.h"
#include "node.h"

/* What the passes know of a block besides its node. */
struct block_plan {
    struct traffic expected; /* all 0 in a graph that has not run yet */
    uint16_t first_step;
    bool wants_entrance, wants_landing;
    bool inverted; /* the copy of its conditional branch jumps if the original does not */
    bool aligned;
};

struct graph {
    struct path path; /* the blocks, in the order of the copy; the first is the entry's */
    struct node nodes[MOST_BLOCKS];
    struct block_plan plans[MOST_BLOCKS];
    double expected_raises;
};

/* graph.c */

void graph_begin(struct graph *graph, struct entry entry);
bool graph_has_room(const struct graph *graph, size_t blocks, size_t steps, size_t bytes);
/* Its instructions are added with path_add. */
struct block_plan *graph_begin_block(struct graph *graph, program_address address, uint32_t origin);
/* Where the program goes by this way of a block; 0 behind a return or an indirect jump. */
program_address graph_destination(const struct graph *graph, size_t block, enum way way);

static inline const struct path_step *graph_last_step(const struct graph *graph, size_t block)
{
    return &graph->path
                .steps[graph->plans[block].first_step + graph->path.blocks[block].instructions - 1];
}

/* discovery.c */

/* Follows all direct branches from an entry in `range`, up to hooks, system calls and blocks that
 * other graphs have. False if the entry's instruction is none for a graph. */
bool graph_discover(struct graph *graph, struct cache *cache, const struct code_range *range,
                    struct entry entry);

/* layout_pass.c */

/* The blocks of `old`, in the order that its traffic suggests. */
void graph_lay_out(struct graph *graph, const struct cache *cache, const struct fragment *old,
                   const struct traffic *traffic);

/* edge_pass.c */

/* Finds the blocks that follow each. Where several have the address, it is the next or the first.
 */
void graph_connect(struct graph *graph);
void graph_cut_loops(struct graph *graph);

/* tree_pass.c */

void graph_place_counters(struct graph *graph);
/* How a counter on a block's WAY_ONWARD or WAY_TAKEN is raised. */
enum raising graph_raising(const struct graph *graph, size_t block, enum way way);

/* emit_graph.c */

void emit_graph(struct emitter *emitter, struct graph *graph);

#endif
