#include "slots.h"
#include "harvest.h"
#include "links.h"

static void add(struct cache *cache, struct area area)
{
    struct slot *slot = g_new(struct slot, 1);
    *slot = (struct slot){area, .local = (struct local *)(void *)area.view};
    slot->local->waiting_address = area.address + LOCAL(waiting);
    slot->local->alarm_address = area.address + COMMON(alarm);
    g_ptr_array_add(cache->free_slots, slot);
}

void slots_add_first(struct cache *cache)
{
    const struct area *both = &cache->common_area;
    const size_t skipped = sizeof(struct common);
    add(cache, (struct area){both->address + skipped, both->size - skipped, both->view + skipped,
                             both->offset + (off_t)skipped});
}

bool slots_take(struct cache *cache, struct thread *thread)
{
    if (thread->slot)
        return true;
    if (cache->free_slots->len == 0) {
        struct area_request request = {.size = sizeof(struct local),
                                       .prefix = &cache->common_area,
                                       .prefix_size = sizeof(struct common)};
        struct area area;
        if (!cache_add_remote_area(cache, thread, request, &area))
            return false;
        add(cache, area);
    }
    thread->slot = g_ptr_array_steal_index(cache->free_slots, cache->free_slots->len - 1);
    return true;
}

void slots_prepare_returns(struct cache *cache, struct slot *slot, enum variant start)
{
    for (enum variant variant = 0; variant < VARIANT_COUNT && cache->mode.graphs; variant++) {
        bool behind_gate = cache->mode.inline_gates && variant != VARIANT_WHOLE;
        if (slot->has_returns[variant] || (variant != start && !behind_gate))
            continue;
        slot->has_returns[variant] = true;
        program_address stray = links_stray_return(cache, cache->arenas->pdata[0], variant);
        for (size_t i = 0; i < RETURN_ENTRIES; i++)
            slot->local->returns[variant][i] = stray;
    }
}

void slots_give_back(struct cache *cache, struct thread *thread)
{
    if (!thread->slot)
        return;
    ring_end(thread, NULL, NULL);
    harvest_collect(cache, thread);
    g_ptr_array_add(cache->free_slots, g_steal_pointer(&thread->slot));
}
