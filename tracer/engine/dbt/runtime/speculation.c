#include "speculation.h"
#include "dbt/cache/links.h"
#include "translate.h"

enum { MOST_PENDING = 256 };

void speculation_start_from(struct cache *cache, struct fragment *fragment)
{
    if (fragment->explored || fragment->can_change)
        return;
    fragment->explored = true;
    for (uint32_t number = fragment->first_exit + fragment->exit_count;
         number-- > fragment->first_exit;) {
        const struct exit *exit = cache_exit(cache, number);
        if (exit->kind != EXIT_DIRECT || exit->linked)
            continue;
        if (cache->speculations->len == MOST_PENDING)
            g_array_remove_range(cache->speculations, 0, MOST_PENDING / 2);
        g_array_append_val(cache->speculations, number);
    }
}

bool speculation_work(struct cache *cache)
{
    GArray *speculations = cache->speculations;
    if (speculations->len == 0)
        return false;
    uint32_t number = g_array_index(speculations, uint32_t, speculations->len - 1);
    g_array_set_size(speculations, speculations->len - 1);
    const struct exit *exit = cache_exit(cache, number);
    struct translation_request request = {exit_target(exit), exit->entry_kind};
    const struct code_range *range =
        space_find_code(cache->space, request.entry.address & ~PAST_HOOK);
    struct entry_point *entry_point =
        range && range->stable ? translate(cache, request, NULL) : NULL;
    if (entry_point)
        links_connect(cache, number, entry_point);
    return true;
}
