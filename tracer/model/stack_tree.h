/* The instructions of each call stack, in bounded memory: the lightest stacks give way.
 *
 * A large program makes millions of nodes, and looks for one at each call. So they lie in the order
 * in which they were made, and a child is found from its parent: both have mostly been used of
 * late, which a hash table's buckets have not. */
#ifndef MODEL_STACK_TREE_H
#define MODEL_STACK_TREE_H

#include "tracer/calls.h"

enum { STACK_TREE_MOST_NODES = 1 << 17 };

/* A node's index, which pruning changes. The first is a root, and so 0 ends a search. */
typedef uint32_t stack_index;

struct stack_node {
    const struct profile_function *function; /* NULL in a root, which is no stack */
    uint64_t self;
    /* Siblings form a digital search tree, by the bits of their function's hash. */
    stack_index children, siblings[2];
    uint32_t depth; /* how many functions the stack has */
};

/* What a search need not read of a node. */
struct stack_ancestry {
    uint64_t others; /* in callees whose nodes have gone */
    stack_index parent;
    uint32_t region; /* of a root */
};

struct stack_tree {
    GHashTable *roots;        /* their indexes by region */
    struct stack_node *nodes; /* parents first */
    struct stack_ancestry *ancestries;
    uint32_t count, capacity, limit;
};

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A hash of two pointers, of so many bits. */
static inline size_t pointer_pair_bits(const void *first, const void *second, unsigned bits)
{
    return ((uintptr_t)first * GOLDEN_RATIO + (uintptr_t)second) * GOLDEN_RATIO >> (64 - bits);
}

void stack_tree_init(struct stack_tree *tree);
stack_index stack_tree_root(struct stack_tree *tree, uint32_t region);

/* The link that leads to the parent's child for this function, or that would. */
static inline stack_index *stack_tree_link(const struct stack_tree *tree, stack_index parent,
                                           const struct profile_function *function)
{
    stack_index *link = &tree->nodes[parent].children;
    for (uint64_t bits = (uintptr_t)function * GOLDEN_RATIO;
         *link && tree->nodes[*link].function != function; bits <<= 1)
        link = &tree->nodes[*link].siblings[bits >> 63];
    return link;
}

/* Finds or makes the node. Past STACK_MOST_DEPTH the function takes the place of the parent's. */
stack_index stack_tree_child(struct stack_tree *tree, stack_index parent,
                             const struct profile_function *function);

static inline bool stack_tree_is_full(const struct stack_tree *tree)
{
    return tree->count >= tree->limit;
}

/* Frees the lighter half of the nodes, but none that `in_use` points to the index of, and none of
 * their ancestors. Corrects those indexes. */
void stack_tree_prune(struct stack_tree *tree, const GPtrArray *in_use);
/* Gives the profile the stacks, and clears the tree. */
void stack_tree_finish(struct stack_tree *tree, struct profile *profile);

#endif
