/* Sums up well-nested calls in a calling context tree (Ammons, Ball and Larus), which is cheaper
 * than following each on the shadow stack.
 *
 * What a call adds to the counts depends only on the calls and jumps that have led to it. So the
 * shadow stack can later *replay* each context once, with its sums. The tree's root is where the
 * present shadow stack stands, which lags behind until the replay.
 *
 * Which stacks give way in stack_tree.h depends on when replays happen. So these follow from the
 * instructions alone, and never from where blocks or batches end. */
#ifndef MODEL_CONTEXT_TREE_H
#define MODEL_CONTEXT_TREE_H

#include "shadow_stack.h"

/* How far the records have been taken. */
struct record_cursor {
    const stream_word *record;
    struct piece *piece; /* of that record; NULL at the batch's end */
    bool is_entered;     /* only the piece's branch remains */
};

struct context_tree *context_tree_new(void);
void context_tree_free(struct context_tree *tree);

/* Takes the present thread's pieces, up to what only the shadow stack can follow. Unless that is
 * the batch's end, it replays them. */
struct record_cursor context_tree_add(struct call_graph *graph, struct record_cursor from,
                                      struct piece_reader *reader);
/* Brings the present shadow stack up to date, and empties the tree. */
void context_tree_replay(struct call_graph *graph);

#endif
