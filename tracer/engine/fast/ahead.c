#include "ahead.h"
#include "links.h"

/* How many branches ahead of the program is still worth it. */
enum { DEPTH = 2, MOST_PENDING = 256, BATCH = 8 };

static void add_lead(struct cache *cache, struct fragment *fragment, unsigned depth)
{
    if (fragment->explored || fragment->can_change || depth >= DEPTH)
        return;
    fragment->explored = true;
    if (cache->leads->len == MOST_PENDING)
        g_array_remove_range(cache->leads, 0, MOST_PENDING / 2);
    struct lead lead = {fragment, depth};
    g_array_append_val(cache->leads, lead);
}

void ahead_start_from(struct cache *cache, struct fragment *fragment)
{
    add_lead(cache, fragment, 0);
}

static struct fragment *fetch(struct cache *cache, struct wish wish, unsigned depth)
{
    const struct code_range *range = space_find_code(cache->space, wish.entry.address & ~PAST_HOOK);
    struct fragment *fragment = range && range->stable ? translate(cache, wish, NULL) : NULL;
    if (fragment)
        add_lead(cache, fragment, depth);
    return fragment;
}

static void explore(struct cache *cache, struct lead lead)
{
    const struct fragment *fragment = lead.fragment;
    for (size_t i = 0; i < fragment->block_count; i++) {
        const struct block *block = &fragment->blocks[i];
        if (block->calls)
            fetch(cache,
                  (struct wish){{block->address + block->size, fragment->entry.variant}, true},
                  lead.depth);
    }
    for (uint32_t i = fragment->exit_count; i-- > 0;) {
        uint32_t number = fragment->first_exit + i;
        const struct exit *exit = cache_exit(cache, number);
        if (exit->kind != EXIT_DIRECT || exit->linked)
            continue;
        struct fragment *target =
            fetch(cache, (struct wish){exit_target(exit), false}, lead.depth + 1);
        if (target)
            links_connect(cache, number, target);
    }
}

bool ahead_work(struct cache *cache)
{
    GArray *leads = cache->leads;
    bool any = leads->len > 0;
    for (int i = 0; i < BATCH && leads->len > 0 && !cache->common->bell; i++) {
        struct lead lead = g_array_index(leads, struct lead, leads->len - 1);
        g_array_set_size(leads, leads->len - 1);
        if (!lead.fragment->retired)
            explore(cache, lead);
    }
    return any;
}
