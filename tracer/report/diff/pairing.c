#include "pairing.h"

struct pairing pairing_new(void)
{
    return (struct pairing){{g_ptr_array_new(), g_ptr_array_new()},
                            {g_ptr_array_new(), g_ptr_array_new()}};
}

void pairing_clear(struct pairing *pairing)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        g_ptr_array_unref(pairing->unpaired[side]);
        g_ptr_array_unref(pairing->paired[side]);
    }
}

/* The unpaired items of one label, by their indexes. */
struct group {
    GQueue indexes[SIDE_COUNT];
};

static void free_group(void *data)
{
    struct group *group = data;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        g_queue_clear(&group->indexes[side]);
    g_free(group);
}

static GPtrArray *group_by_label(const struct pairing *pairing, labeller *label, void *context)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < pairing->unpaired[side]->len; i++) {
            g_autofree char *text = label(pairing->unpaired[side]->pdata[i], context);
            if (!text)
                continue;
            struct group *group = g_hash_table_lookup(by_label, text);
            if (!group) {
                group = g_new0(struct group, 1);
                g_ptr_array_add(groups, group);
                g_hash_table_insert(by_label, g_steal_pointer(&text), group);
            }
            g_queue_push_tail(&group->indexes[side], GUINT_TO_POINTER(i));
        }
    }
    return groups;
}

static void close_gaps(GPtrArray *items)
{
    guint kept = 0;
    for (guint i = 0; i < items->len; i++)
        if (items->pdata[i])
            items->pdata[kept++] = items->pdata[i];
    g_ptr_array_set_size(items, (gint)kept);
}

static void pair_groups(struct pairing *pairing, labeller *label, void *context, guint largest)
{
    g_autoptr(GPtrArray) groups = group_by_label(pairing, label, context);
    for (guint i = 0; i < groups->len; i++) {
        GQueue *indexes = ((struct group *)groups->pdata[i])->indexes;
        if (MAX(indexes[SIDE_OLD].length, indexes[SIDE_NEW].length) > largest)
            continue;
        while (indexes[SIDE_OLD].length && indexes[SIDE_NEW].length) {
            for (enum side side = 0; side < SIDE_COUNT; side++) {
                guint index = GPOINTER_TO_UINT(g_queue_pop_head(&indexes[side]));
                g_ptr_array_add(pairing->paired[side],
                                g_steal_pointer(&pairing->unpaired[side]->pdata[index]));
            }
        }
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        close_gaps(pairing->unpaired[side]);
}

void pair_in_order(struct pairing *pairing, labeller *label, void *context)
{
    pair_groups(pairing, label, context, G_MAXUINT);
}

void pair_if_unique(struct pairing *pairing, labeller *label, void *context)
{
    pair_groups(pairing, label, context, 1);
}
