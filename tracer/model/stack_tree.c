#include "stack_tree.h"

#include <stdlib.h>
#include <string.h>

void stack_tree_init(struct stack_tree *tree)
{
    *tree = (struct stack_tree){
        .roots = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .nodes = g_ptr_array_new(),
        .buckets = g_new0(struct stack_node *, 1 << STACK_BUCKET_BITS),
        .limit = STACK_TREE_MOST_NODES,
    };
}

struct stack_node *stack_tree_root(struct stack_tree *tree, uint32_t region)
{
    struct stack_node *root = g_hash_table_lookup(tree->roots, GUINT_TO_POINTER(region));
    if (!root) {
        root = g_new(struct stack_node, 1);
        *root = (struct stack_node){.index = NO_STACK, .region = region};
        g_hash_table_insert(tree->roots, GUINT_TO_POINTER(region), root);
    }
    return root;
}

static void prepend(struct stack_node **list, struct stack_node *node)
{
    node->next = *list;
    *list = node;
}

struct stack_node *stack_tree_child(struct stack_tree *tree, struct stack_node *parent,
                                    const struct profile_function *function)
{
    if (parent->depth == STACK_MOST_DEPTH)
        parent = parent->parent;
    struct stack_node **bucket = stack_tree_bucket(tree, parent, function);
    for (struct stack_node **link = bucket; parent->has_had_child && *link; link = &(*link)->next) {
        struct stack_node *node = *link;
        if (node->parent == parent && node->function == function) {
            *link = node->next;
            prepend(bucket, node);
            return node;
        }
    }
    struct stack_node *node = tree->spare ? tree->spare : g_new0(struct stack_node, 1);
    tree->spare = node->next;
    __builtin_prefetch(tree->spare, 1);
    parent->has_had_child = true;
    *node = (struct stack_node){.parent = parent,
                                .function = function,
                                .depth = parent->depth + 1,
                                .region = parent->region};
    prepend(bucket, node);
    g_ptr_array_add(tree->nodes, node);
    return node;
}

static int ascending(const void *one, const void *other)
{
    return COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

/* Works out each node's total, and returns about the median one. */
static uint64_t weigh(struct stack_tree *tree)
{
    enum { SAMPLES = 1024 };
    struct stack_node **nodes = (struct stack_node **)tree->nodes->pdata;
    size_t count = tree->nodes->len;
    for (size_t i = 0; i < count; i++)
        nodes[i]->total = nodes[i]->self + nodes[i]->others;
    for (size_t i = count; i-- > 0;)
        nodes[i]->parent->total += nodes[i]->total;
    uint64_t sample[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        sample[i] = nodes[i * count / SAMPLES]->total;
    qsort(sample, SAMPLES, sizeof *sample, ascending);
    return sample[SAMPLES / 2];
}

void stack_tree_prune(struct stack_tree *tree, const GPtrArray *in_use)
{
    uint64_t light = weigh(tree);
    for (uint32_t i = 0; i < in_use->len; i++)
        for (struct stack_node *node = in_use->pdata[i]; node->parent && node->total <= light;
             node = node->parent)
            node->total = UINT64_MAX;

    /* Children go first. Those of a light node are all light. */
    struct stack_node **nodes = (struct stack_node **)tree->nodes->pdata;
    for (uint32_t i = tree->nodes->len; i-- > 0;) {
        if (nodes[i]->total > light)
            continue;
        nodes[i]->parent->others += nodes[i]->self + nodes[i]->others;
        prepend(&tree->spare, g_steal_pointer(&nodes[i]));
    }
    memset(tree->buckets, 0, sizeof(void *) << STACK_BUCKET_BITS);
    int kept = 0;
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        if (!nodes[i])
            continue;
        prepend(stack_tree_bucket(tree, nodes[i]->parent, nodes[i]->function), nodes[i]);
        nodes[kept++] = nodes[i];
    }
    g_ptr_array_set_size(tree->nodes, kept);
    tree->limit = MAX(STACK_TREE_MOST_NODES, (size_t)kept * 3 / 2);
}

static void count_others(const struct stack_node *node, struct profile *profile)
{
    if (node->others)
        profile_count_stack(profile, node->region, node->index, NULL, node->others);
}

void stack_tree_finish(struct stack_tree *tree, struct profile *profile)
{
    GHashTableIter roots;
    g_hash_table_iter_init(&roots, tree->roots);
    for (void *root; g_hash_table_iter_next(&roots, NULL, &root);)
        count_others(root, profile);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        struct stack_node *node = tree->nodes->pdata[i];
        node->index = profile_count_stack(profile, node->region, node->parent->index,
                                          node->function, node->self);
        count_others(node, profile);
    }
    for (struct stack_node *node = tree->spare; node; node = node->next)
        g_ptr_array_add(tree->nodes, node);
    g_ptr_array_set_free_func(tree->nodes, g_free);
    g_ptr_array_unref(tree->nodes);
    g_hash_table_unref(tree->roots);
    g_free(tree->buckets);
}
