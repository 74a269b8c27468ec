#include "ahead.h"
#include "links.h"

enum { MOST_PENDING = 256 };

static void add_lead(struct cache *cache, struct lead lead)
{
    if (cache->leads->len == MOST_PENDING)
        g_array_remove_range(cache->leads, 0, MOST_PENDING / 2);
    g_array_append_val(cache->leads, lead);
}

/* The likeliest go last: the returns of its calls, and then where the path goes on. */
static void add_leads(struct cache *cache, struct fragment *fragment, unsigned depth)
{
    if (fragment->explored || fragment->can_change)
        return;
    fragment->explored = true;
    for (size_t i = 0; i < fragment->block_count; i++) {
        const struct block *block = &fragment->blocks[i];
        if (block->calls && !fragment->nodes)
            add_lead(cache, (struct lead){{block->address + block->size, fragment->entry.variant},
                                          NO_EXIT,
                                          depth});
    }
    for (uint32_t i = depth > 0 ? fragment->exit_count : 0; i-- > 0;) {
        const struct exit *exit = cache_exit(cache, fragment->first_exit + i);
        if (exit->kind == EXIT_DIRECT && !exit->linked)
            add_lead(cache, (struct lead){exit_target(exit), fragment->first_exit + i, depth - 1});
    }
}

void ahead_start_from(struct cache *cache, struct fragment *fragment, bool slowly)
{
    add_leads(cache, fragment, slowly ? 1 : 0);
}

bool ahead_work(struct cache *cache)
{
    GArray *leads = cache->leads;
    if (leads->len == 0)
        return false;
    struct lead lead = g_array_index(leads, struct lead, leads->len - 1);
    g_array_set_size(leads, leads->len - 1);
    const struct code_range *range = space_find_code(cache->space, lead.entry.address & ~PAST_HOOK);
    struct wish wish = {lead.entry, .landing = lead.exit == NO_EXIT};
    struct entrance *entrance = range && range->stable ? translate(cache, wish, NULL) : NULL;
    if (entrance && !wish.landing)
        links_connect(cache, lead.exit, entrance);
    if (entrance)
        add_leads(cache, entrance->fragment, lead.depth);
    return true;
}
