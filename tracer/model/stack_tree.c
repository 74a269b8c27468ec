#include "stack_tree.h"
#include "huge_memory.h"

#include <stdlib.h>
#include <string.h>

void stack_tree_init(struct stack_tree *tree)
{
    *tree =
        (struct stack_tree){.roots = g_hash_table_new(NULL, NULL), .limit = STACK_TREE_MOST_NODES};
}

static void grow(struct stack_tree *tree)
{
    tree->capacity += MAX(tree->capacity / 2, HUGE_PAGE_BYTES / sizeof(struct stack_node));
    struct stack_node *nodes = huge_memory_new(tree->capacity * sizeof *nodes);
    if (tree->nodes)
        memcpy(nodes, tree->nodes, tree->count * sizeof *nodes);
    free(tree->nodes);
    tree->nodes = nodes;
    tree->ancestries = g_renew(struct stack_ancestry, tree->ancestries, tree->capacity);
}

static stack_index append(struct stack_tree *tree, struct stack_node node,
                          struct stack_ancestry ancestry)
{
    if (tree->count == tree->capacity)
        grow(tree);
    stack_index index = tree->count++;
    tree->nodes[index] = node;
    tree->ancestries[index] = ancestry;
    if (node.function)
        *stack_tree_link(tree, ancestry.parent, node.function) = index;
    else
        g_hash_table_insert(tree->roots, GUINT_TO_POINTER(ancestry.region),
                            GUINT_TO_POINTER(index));
    return index;
}

stack_index stack_tree_root(struct stack_tree *tree, uint32_t region)
{
    void *root = NULL;
    if (g_hash_table_lookup_extended(tree->roots, GUINT_TO_POINTER(region), NULL, &root))
        return GPOINTER_TO_UINT(root);
    tree->limit++;
    return append(tree, (struct stack_node){0}, (struct stack_ancestry){.region = region});
}

stack_index stack_tree_child(struct stack_tree *tree, stack_index parent,
                             const struct profile_function *function)
{
    if (tree->nodes[parent].depth == STACK_MOST_DEPTH)
        parent = tree->ancestries[parent].parent;
    stack_index child = *stack_tree_link(tree, parent, function);
    return child
               ? child
               : append(tree, (struct stack_node){function, .depth = tree->nodes[parent].depth + 1},
                        (struct stack_ancestry){.parent = parent});
}

static int ascending(const void *one, const void *other)
{
    return COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

#define INDISPENSABLE UINT64_MAX

/* Works out each node's total, and returns about the median one. */
static uint64_t weigh(const struct stack_tree *tree, uint64_t *totals)
{
    enum { SAMPLES = 1024 };
    for (size_t i = tree->count; i-- > 0;) {
        totals[i] += tree->nodes[i].self + tree->ancestries[i].others;
        if (tree->nodes[i].function)
            totals[tree->ancestries[i].parent] += totals[i];
        else
            totals[i] = INDISPENSABLE;
    }
    /* Most roots come first. */
    size_t roots = g_hash_table_size(tree->roots);
    uint64_t sample[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        sample[i] = totals[roots + i * (tree->count - roots) / SAMPLES];
    qsort(sample, SAMPLES, sizeof *sample, ascending);
    return MIN(sample[SAMPLES / 2], INDISPENSABLE - 1);
}

void stack_tree_prune(struct stack_tree *tree, const GPtrArray *in_use)
{
    const uint32_t count = tree->count;
    g_autofree uint64_t *totals = g_new0(uint64_t, count);
    uint64_t light = weigh(tree, totals);
    for (uint32_t i = 0; i < in_use->len; i++)
        for (stack_index node = *(stack_index *)in_use->pdata[i]; totals[node] <= light;
             node = tree->ancestries[node].parent)
            totals[node] = INDISPENSABLE;

    /* For each node, the new index of itself or of the nearest ancestor that stays. */
    stack_index *moved = g_new0(stack_index, count);
    tree->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct stack_node node = tree->nodes[i];
        struct stack_ancestry ancestry = tree->ancestries[i];
        moved[i] = ancestry.parent = moved[ancestry.parent];
        if (totals[i] <= light)
            tree->ancestries[ancestry.parent].others += node.self + ancestry.others;
        else
            moved[i] = append(
                tree, (struct stack_node){node.function, node.self, .depth = node.depth}, ancestry);
    }
    for (uint32_t i = 0; i < in_use->len; i++)
        *(stack_index *)in_use->pdata[i] = moved[*(stack_index *)in_use->pdata[i]];
    g_free(moved);
    uint32_t roots = g_hash_table_size(tree->roots);
    tree->limit = roots + MAX(STACK_TREE_MOST_NODES, (tree->count - roots) * 3 / 2);
}

void stack_tree_finish(struct stack_tree *tree, struct profile *profile)
{
    uint32_t *in_profile = g_new(uint32_t, tree->count);
    for (size_t i = 0; i < tree->count; i++) {
        const struct stack_node *node = &tree->nodes[i];
        struct stack_ancestry *ancestry = &tree->ancestries[i];
        in_profile[i] = NO_STACK;
        if (node->function) {
            ancestry->region = tree->ancestries[ancestry->parent].region;
            in_profile[i] =
                profile_count_stack(profile, ancestry->region, in_profile[ancestry->parent],
                                    node->function, node->self);
        }
        if (ancestry->others)
            profile_count_stack(profile, ancestry->region, in_profile[i], NULL, ancestry->others);
    }
    g_free(in_profile);
    g_hash_table_unref(tree->roots);
    free(tree->nodes);
    g_free(tree->ancestries);
}
