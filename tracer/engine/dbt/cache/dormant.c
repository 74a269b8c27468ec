#include "dormant.h"
#include "links.h"
#include "pages.h"

struct dormant {
    struct code_range range;
    GPtrArray *unchained; /* struct entry_point */
};

static void clear_dormant(void *dormant)
{
    g_ptr_array_unref(((struct dormant *)dormant)->unchained);
}

GArray *dormant_new(void)
{
    GArray *all = g_array_new(false, false, sizeof(struct dormant));
    g_array_set_clear_func(all, clear_dormant);
    return all;
}

static struct dormant *dormant_at(const struct cache *cache, guint index)
{
    return &g_array_index(cache->dormant, struct dormant, index);
}

void dormant_keep_all(struct cache *cache)
{
    pages_retire(cache, cache->spanning);
    g_ptr_array_set_size(cache->spanning, 0);
    const GArray *code = cache->space->code;
    for (guint i = 0; i < code->len; i++) {
        const struct code_range *range = &g_array_index(code, struct code_range, i);
        if (range->stable && !range->generated && !range->moved)
            g_array_append_vals(cache->dormant, &(struct dormant){*range, g_ptr_array_new()}, 1);
        else
            pages_forget(cache, range->addresses);
    }
}

static bool is_part_of(const struct code_range *part, const struct code_range *whole)
{
    return is_same_code(part, whole) && whole->addresses.start <= part->addresses.start &&
           part->addresses.end <= whole->addresses.end;
}

bool dormant_has(const struct cache *cache, const struct code_range *range)
{
    for (guint i = 0; i < cache->dormant->len; i++)
        if (is_part_of(&dormant_at(cache, i)->range, range))
            return true;
    return false;
}

/* Either process may have changed its private copy of the file. */
static void wake(struct cache *cache, const struct dormant *dormant)
{
    pages_forget_changed(cache, &dormant->range);
    for (guint i = 0; i < dormant->unchained->len; i++) {
        struct entry_point *entry_point = dormant->unchained->pdata[i];
        if (cache_find(cache, entry_point->entry) == entry_point)
            links_chain(cache, entry_point);
    }
}

void dormant_wake(struct cache *cache, const struct code_range *range)
{
    for (guint i = cache->dormant->len; i-- > 0;) {
        const struct dormant *dormant = dormant_at(cache, i);
        if (!ranges_overlap(dormant->range.addresses, range->addresses))
            continue;
        if (is_part_of(&dormant->range, range))
            wake(cache, dormant);
        else
            pages_forget(cache, dormant->range.addresses);
        g_array_remove_index_fast(cache->dormant, i);
    }
}

static struct dormant *find_dormant(const struct cache *cache, program_address address)
{
    for (guint i = 0; i < cache->dormant->len; i++)
        if (range_contains(dormant_at(cache, i)->range.addresses, address))
            return dormant_at(cache, i);
    return NULL;
}

void dormant_forget(struct cache *cache, program_address address)
{
    const struct dormant *dormant = find_dormant(cache, address);
    if (!dormant)
        return;
    pages_forget(cache, dormant->range.addresses);
    g_array_remove_index_fast(cache->dormant, (guint)(dormant - dormant_at(cache, 0)));
}

static void unchain_dormant(struct cache *cache, GHashTable *chains)
{
    g_autoptr(GList) firsts = g_hash_table_get_values(chains);
    for (GList *link = firsts; link; link = link->next)
        for (struct entry_point *each = link->data; each; each = each->next) {
            const struct dormant *dormant = find_dormant(cache, each->entry.address);
            if (!dormant)
                continue;
            g_ptr_array_add(dormant->unchained, each);
            links_unchain(cache, each);
        }
}

void dormant_settle(struct cache *cache)
{
    const GArray *code = cache->space->code;
    for (guint i = 0; i < code->len; i++)
        dormant_wake(cache, &g_array_index(code, struct code_range, i));
    for (enum variant variant = 0; cache->dormant->len > 0 && variant < VARIANT_COUNT; variant++)
        if (cache->chains[variant])
            unchain_dormant(cache, cache->chains[variant]);
}
