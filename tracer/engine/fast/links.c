#include "links.h"

static struct code new_cell(struct arena *arena, uint32_t number)
{
    struct zone *zone = &arena->zones[ZONE_CELLS];
    uint32_t offset = zone->next;
    zone->next += CELL_SIZE;
    g_assert(zone->next <= zone->end);
    g_ptr_array_add(zone->owners, GUINT_TO_POINTER(number));
    uint8_t *view = arena->area.view + offset;
    return (struct code){view, view, arena_address(arena, offset)};
}

static program_address asking_cell(struct arena *arena, uint32_t number)
{
    struct code cell = new_cell(arena, number);
    asm_store_constant_32(&cell, LOCAL(request), number);
    asm_jump(&cell, arena->waiting.start);
    return cell.address;
}

static program_address far_jump_cell(struct arena *arena, uint32_t number, program_address target)
{
    struct code cell = new_cell(arena, number);
    ASM(&cell, 0xff, 0x25, 0, 0, 0, 0); /* jmp [rip] */
    asm_bytes(&cell, &target, sizeof target);
    return cell.address;
}

static void aim(struct cache *cache, uint32_t number, program_address target)
{
    const struct exit *exit = cache_exit(cache, number);
    struct arena *arena = exit->fragment->arena;
    program_address from = arena_address(arena, exit->site + REL32_SIZE);
    if (!fits_32_bits(target - from))
        target = far_jump_cell(arena, number, target);
    uint32_t distance = (uint32_t)(target - from);
    atomic_thread_fence(memory_order_release);
    memcpy(arena->area.view + exit->site, &distance, sizeof distance);
}

static void disconnect(struct cache *cache, uint32_t number)
{
    struct exit *exit = cache_exit(cache, number);
    struct arena *arena = exit->fragment->arena;
    if (!exit->cell)
        exit->cell = (uint32_t)(asking_cell(arena, number) - arena->area.address);
    exit->linked = false;
    aim(cache, number, arena_address(arena, exit->cell));
}

void links_connect(struct cache *cache, uint32_t number, struct fragment *target)
{
    struct exit *exit = cache_exit(cache, number);
    if (exit->linked)
        return;
    exit->linked = true;
    exit->next_incoming = target->incoming;
    target->incoming = number;
    aim(cache, number, fragment_address(target, target->body));
}

void links_prepare_lookup(struct cache *cache, enum variant variant)
{
    if (cache->chains[variant])
        return;
    cache->chains[variant] = g_hash_table_new(NULL, NULL);
    struct exit miss = {
        .state = {.whereabouts = IN_LOOKUP, .at = variant, .spilled = 1 << GPR_RCX | 1 << GPR_R11},
        .kind = EXIT_MISS,
        .variant = variant};
    g_array_append_val(cache->exits, miss);
    program_address cell = asking_cell(cache->arenas->pdata[0], cache->exits->len - 1);
    for (size_t i = 0; i < LOOKUP_ENTRIES; i++)
        atomic_store_explicit(&cache->common->lookup[variant][i], cell, memory_order_relaxed);
}

/* The word that leads to the landing after `before`, or to the first one. */
static _Atomic uint64_t *chain_word(const struct cache *cache, struct entry entry,
                                    const struct fragment *before)
{
    if (before)
        return (_Atomic uint64_t *)(void *)(before->arena->area.view + before->chain);
    return &cache->common->lookup[entry.variant][(uint16_t)entry.address];
}

static struct fragment *first_in_chain(const struct cache *cache, struct entry entry)
{
    return g_hash_table_lookup(cache->chains[entry.variant],
                               GUINT_TO_POINTER((uint16_t)entry.address));
}

static void set_successor(struct cache *cache, struct entry entry, struct fragment *before,
                          struct fragment *next, program_address landing)
{
    if (before)
        before->next = next;
    else
        g_hash_table_insert(cache->chains[entry.variant], GUINT_TO_POINTER((uint16_t)entry.address),
                            next);
    atomic_store_explicit(chain_word(cache, entry, before), landing, memory_order_release);
}

static struct fragment *predecessor(const struct cache *cache, struct entry entry,
                                    const struct fragment *wanted)
{
    struct fragment *before = NULL;
    for (struct fragment *each = first_in_chain(cache, entry); each != wanted; each = each->next)
        before = each;
    return before;
}

/* Hot landings go first. */
static void chain(struct cache *cache, struct fragment *fragment)
{
    struct entry entry = fragment->entry;
    fragment->next = first_in_chain(cache, entry);
    while (fragment->next && (fragment->next->is_hot || !fragment->is_hot))
        fragment->next = fragment->next->next;
    struct fragment *before = predecessor(cache, entry, fragment->next);
    atomic_store_explicit(chain_word(cache, entry, fragment), *chain_word(cache, entry, before),
                          memory_order_relaxed);
    set_successor(cache, entry, before, fragment, fragment_address(fragment, fragment->landing));
}

static void unchain(struct cache *cache, const struct fragment *fragment)
{
    struct entry entry = fragment->entry;
    set_successor(cache, entry, predecessor(cache, entry, fragment), fragment->next,
                  *chain_word(cache, entry, fragment));
}

/* Sends all that led to a fragment to its successor, or to the tracer. */
static void replace(struct cache *cache, struct fragment *old, struct fragment *successor)
{
    old->retired = true;
    if (old->landing)
        unchain(cache, old);
    for (uint32_t number = old->incoming, next; number != NO_EXIT; number = next) {
        next = cache_exit(cache, number)->next_incoming;
        cache_exit(cache, number)->linked = false;
        if (successor)
            links_connect(cache, number, successor);
        else
            disconnect(cache, number);
    }
}

void links_retire(struct cache *cache, struct fragment *fragment)
{
    fragment->stale = true;
    if (fragment->retired)
        return;
    g_hash_table_remove(cache->entries[fragment->entry.variant],
                        GSIZE_TO_POINTER(fragment->entry.address));
    replace(cache, fragment, NULL);
}

void links_publish(struct cache *cache, struct fragment *fragment)
{
    struct fragment *old = cache_find(cache, fragment->entry);
    g_hash_table_insert(cache->entries[fragment->entry.variant],
                        GSIZE_TO_POINTER(fragment->entry.address), fragment);
    for (uint32_t i = 0; i < fragment->exit_count; i++) {
        uint32_t number = fragment->first_exit + i;
        const struct exit *exit = cache_exit(cache, number);
        struct fragment *target =
            exit->kind == EXIT_DIRECT ? cache_find(cache, exit_target(exit)) : NULL;
        if (target)
            links_connect(cache, number, target);
        else if (exit->site)
            disconnect(cache, number);
    }
    if (fragment->landing)
        chain(cache, fragment);
    if (old)
        replace(cache, old, fragment);
}
