/* The instructions of each call stack, in bounded memory: the lightest stacks give way. */
#ifndef MODEL_STACK_TREE_H
#define MODEL_STACK_TREE_H

#include "tracer/calls.h"

enum { STACK_TREE_MOST_NODES = 1 << 17, STACK_BUCKET_BITS = 17 };

struct stack_node {
    struct stack_node *parent;               /* NULL in a root, which is no stack */
    const struct profile_function *function; /* with the parent, the key */
    struct stack_node *next;                 /* in its bucket, or among the spare ones */
    uint64_t self;
    uint64_t others; /* in callees whose nodes have gone */
    uint64_t total;  /* only while pruning */
    uint32_t depth;  /* how many functions the stack has */
    uint32_t index;  /* the profile's, once it has it */
    uint32_t region;
    bool has_had_child;
};

struct stack_tree {
    GHashTable *roots; /* by region */
    GPtrArray *nodes;  /* parents first */
    /* A large program looks for a node at many of its calls, and makes millions of them. With a
     * GHashTable and malloc that takes much of its time. */
    struct stack_node **buckets, *spare;
    size_t limit;
};

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A hash of two pointers, of so many bits. */
static inline size_t pointer_pair_bits(const void *first, const void *second, unsigned bits)
{
    return ((uintptr_t)first * GOLDEN_RATIO + (uintptr_t)second) * GOLDEN_RATIO >> (64 - bits);
}

void stack_tree_init(struct stack_tree *tree);
struct stack_node *stack_tree_root(struct stack_tree *tree, uint32_t region);
static inline struct stack_node **stack_tree_bucket(const struct stack_tree *tree,
                                                    const struct stack_node *parent,
                                                    const struct profile_function *function)
{
    return &tree->buckets[pointer_pair_bits(parent, function, STACK_BUCKET_BITS)];
}

/* Finds or makes the node, and puts it first in its bucket. Past STACK_MOST_DEPTH the function
 * takes the place of the parent's. */
struct stack_node *stack_tree_child(struct stack_tree *tree, struct stack_node *parent,
                                    const struct profile_function *function);

static inline bool stack_tree_is_full(const struct stack_tree *tree)
{
    return tree->nodes->len >= tree->limit;
}

/* Frees the lighter half of the nodes, but none of `in_use` and none of their ancestors. */
void stack_tree_prune(struct stack_tree *tree, const GPtrArray *in_use);
/* Gives the profile the stacks, and clears the tree. */
void stack_tree_finish(struct stack_tree *tree, struct profile *profile);

#endif
