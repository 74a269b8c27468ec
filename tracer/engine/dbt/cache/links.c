#include "links.h"
#include "fragment_notes.h"

enum { LONGEST_CHAIN = 6 }; /* behind the first table */
enum { CALL_PREFIX_SIZE = 13 };

static struct code new_exit_stub(struct arena *arena, uint32_t number)
{
    struct zone *zone = &arena->zones[ZONE_EXIT_STUBS];
    uint32_t offset = zone->next;
    arena_advance(arena, zone, offset + EXIT_STUB_SIZE);
    g_ptr_array_add(zone->owners, GUINT_TO_POINTER(number));
    return code_in(arena->area.view + offset, EXIT_STUB_SIZE, arena_address(arena, offset));
}

static cache_address asking_exit_stub(struct arena *arena, uint32_t number)
{
    struct code exit_stub = new_exit_stub(arena, number);
    asm_store_constant_32(&exit_stub, CONTEXT(request), number);
    asm_jump(&exit_stub, arena->waiting.start);
    return exit_stub.address;
}

static cache_address far_jump_exit_stub(struct arena *arena, uint32_t number, cache_address target)
{
    struct code exit_stub = new_exit_stub(arena, number);
    ASM(&exit_stub, JMP_THROUGH_RIP, 0, 0, 0, 0);
    asm_bytes(&exit_stub, &target, sizeof target);
    return exit_stub.address;
}

static void aim(struct cache *cache, uint32_t number, cache_address target)
{
    const struct exit *exit = cache_exit(cache, number);
    struct arena *arena = exit->fragment->arena;
    cache_address from = arena_address(arena, exit->site + REL32_SIZE);
    if (!fits_32_bits(target - from))
        target = far_jump_exit_stub(arena, number, target);
    uint32_t distance = (uint32_t)(target - from);
    atomic_thread_fence(memory_order_release);
    memcpy(arena->area.view + exit->site, &distance, sizeof distance);
}

static void disconnect(struct cache *cache, uint32_t number)
{
    struct exit *exit = cache_exit(cache, number);
    struct arena *arena = exit->fragment->arena;
    if (!exit->exit_stub) {
        exit->exit_stub = (uint32_t)(asking_exit_stub(arena, number) - arena_address(arena, 0));
        arena->exits_without_exit_stub--;
    }
    exit->linked = false;
    aim(cache, number, arena_address(arena, exit->exit_stub));
}

void links_connect(struct cache *cache, uint32_t number, struct entry_point *target)
{
    struct exit *exit = cache_exit(cache, number);
    if (exit->linked)
        return;
    if (!target || !target->starts[exit->entry_kind]) {
        disconnect(cache, number);
        return;
    }
    exit->linked = true;
    exit->next_incoming = target->incoming;
    target->incoming = number;
    aim(cache, number, entry_point_address(target, exit->entry_kind));
}

static uint32_t add_miss(struct cache *cache, enum variant variant,
                         enum pending_fixup pending_fixup)
{
    struct exit miss = {.state = {.pc_kind = IN_LOOKUP,
                                  .at = variant,
                                  .spilled = LOOKUP_REGISTERS,
                                  .pending_fixup = pending_fixup},
                        .kind = EXIT_MISS,
                        .variant = variant,
                        .entry_kind = ENTRY_BY_LOOKUP};
    g_array_append_val(cache->exits, miss);
    return cache->exits->len - 1;
}

void put_call_prefix(struct code *code)
{
    const uint8_t *start = code->next;
    asm_load(code, GPR_RCX, CONTEXT(return_address));
    ASM(code, MOV_RCX_TO_TOP_OF_STACK);
    g_assert(code->next - start == CALL_PREFIX_SIZE);
}

/* Adds a miss whose exit stub must be made next, since it gets a call prefix. */
static uint32_t add_callable_miss(struct cache *cache, enum variant variant)
{
    struct code before =
        new_exit_stub(cache->arenas->pdata[0], add_miss(cache, variant, RETURN_ADDRESS_DUE));
    before.next = before.end - CALL_PREFIX_SIZE;
    put_call_prefix(&before);
    return add_miss(cache, variant, NO_FIXUP);
}

static void fill_with_misses(struct cache *cache, enum variant variant, _Atomic uint64_t *table)
{
    cache_address exit_stub =
        asking_exit_stub(cache->arenas->pdata[0], add_callable_miss(cache, variant));
    for (size_t i = 0; i < LOOKUP_ENTRIES; i++)
        atomic_store_explicit(&table[i], exit_stub, memory_order_relaxed);
}

void links_prepare_lookup(struct cache *cache, enum variant variant)
{
    if (cache->chains[variant])
        return;
    cache->chains[variant] = g_hash_table_new(NULL, NULL);
    fill_with_misses(cache, variant, cache->common->lookup[variant]);
}

static uint32_t table_of(int32_t tables, enum variant variant)
{
    return (uint32_t)(tables + variant * LOOKUP_ENTRIES * sizeof(uint64_t));
}

static void put_jump_by_rcx(struct code *code, int32_t tables, enum variant variant)
{
    ASM(code, JMP_THROUGH_GS_RCX_TIMES_8);
    asm_u32(code, table_of(tables, variant));
}

void put_lookup(struct code *code, enum variant variant)
{
    ASM(code, MOVZX_ECX_R11W);
    put_jump_by_rcx(code, COMMON(lookup), variant);
}

void put_calling_lookup(struct code *code, enum variant variant)
{
    ASM(code, MOVZX_ECX_R11W, MOV_RCX_FROM_GS_RCX_TIMES_8);
    asm_u32(code, table_of(COMMON(lookup), variant));
    asm_add_constant(code, GPR_RCX, GPR_RCX, -CALL_PREFIX_SIZE);
    ASM(code, CALL_RCX);
}

static uint16_t overflow_index(program_address address)
{
    return (uint16_t)(GUINT32_SWAP_LE_BE((uint32_t)address) + address);
}

/* The code that a full chain ends in. It jumps by overflow_index. */
static cache_address overflow_lookup(struct cache *cache, enum variant variant)
{
    if (!cache->overflow_lookups[variant]) {
        fill_with_misses(cache, variant, cache->common->overflow[variant]);
        struct code exit_stub =
            new_exit_stub(cache->arenas->pdata[0], add_callable_miss(cache, variant));
        ASM(&exit_stub, MOV_ECX_R11D, BSWAP_ECX, LEA_ECX_RCX_PLUS_R11, MOVZX_ECX_CX);
        put_jump_by_rcx(&exit_stub, COMMON(overflow), variant);
        cache->overflow_lookups[variant] = exit_stub.address;
    }
    return cache->overflow_lookups[variant];
}

void put_stack_cleaning(struct code *code)
{
    ASM(code, MOV_R11_TO_BELOW_STACK);
}

cache_address links_stray_return(struct cache *cache, struct arena *arena, enum variant variant)
{
    if (!arena->stray_returns[variant]) {
        struct code exit_stub = new_exit_stub(arena, add_miss(cache, variant, STACK_SOILED));
        put_stack_cleaning(&exit_stub);
        put_lookup(&exit_stub, variant);
        arena->stray_returns[variant] = exit_stub.address;
    }
    return arena->stray_returns[variant];
}

/* The key of its chain among the cache's. */
static void *chain_key(const struct entry_point *member)
{
    program_address address = member->entry.address;
    return GUINT_TO_POINTER(member->overflows ? LOOKUP_ENTRIES + overflow_index(address)
                                              : (uint16_t)address);
}

/* The word that leads to the target stub after `before`, or to the first of the member's chain. */
static _Atomic uint64_t *chain_word(const struct cache *cache, const struct entry_point *member,
                                    const struct entry_point *before)
{
    struct entry entry = member->entry;
    if (before)
        return (_Atomic uint64_t *)(void *)(before->fragment->arena->area.view + before->chain);
    return member->overflows
               ? &cache->common->overflow[entry.variant][overflow_index(entry.address)]
               : &cache->common->lookup[entry.variant][(uint16_t)entry.address];
}

static struct entry_point *first_in_chain(const struct cache *cache,
                                          const struct entry_point *member)
{
    return g_hash_table_lookup(cache->chains[member->entry.variant], chain_key(member));
}

static void set_successor(struct cache *cache, const struct entry_point *member,
                          struct entry_point *before, struct entry_point *next,
                          cache_address target_stub)
{
    if (before)
        before->next = next;
    else
        g_hash_table_insert(cache->chains[member->entry.variant], chain_key(member), next);
    atomic_store_explicit(chain_word(cache, member, before), target_stub, memory_order_release);
}

static struct entry_point *predecessor(const struct cache *cache, const struct entry_point *member,
                                       const struct entry_point *wanted)
{
    struct entry_point *before = NULL;
    for (struct entry_point *each = first_in_chain(cache, member); each != wanted;
         each = each->next)
        before = each;
    return before;
}

/* Hot target stubs go first, and then the newest, so that only hot ones are walked past. */
static void insert(struct cache *cache, struct entry_point *member)
{
    member->is_chained = true;
    member->next = first_in_chain(cache, member);
    while (member->next && member->next->fragment->is_hot)
        member->next = member->next->next;
    struct entry_point *before = predecessor(cache, member, member->next);
    atomic_store_explicit(chain_word(cache, member, member), *chain_word(cache, member, before),
                          memory_order_relaxed);
    set_successor(cache, member, before, member, entry_point_address(member, ENTRY_BY_LOOKUP));
}

/* A thread that is in the target stub which overflows meanwhile may miss, which is harmless. */
void links_chain(struct cache *cache, struct entry_point *entry_point)
{
    entry_point->overflows = false;
    insert(cache, entry_point);
    struct entry_point *kept = first_in_chain(cache, entry_point);
    for (size_t length = 1; kept && length < LONGEST_CHAIN; length++)
        kept = kept->next;
    struct entry_point *surplus = kept ? kept->next : NULL;
    if (!surplus)
        return;
    set_successor(cache, kept, kept, NULL, overflow_lookup(cache, kept->entry.variant));
    surplus->overflows = true;
    insert(cache, surplus);
}

void links_unchain(struct cache *cache, struct entry_point *entry_point)
{
    entry_point->is_chained = false;
    set_successor(cache, entry_point, predecessor(cache, entry_point, entry_point),
                  entry_point->next, *chain_word(cache, entry_point, entry_point));
}

/* Sends all that led to an entry point to its successor, or to the tracer. */
static void replace(struct cache *cache, struct entry_point *old, struct entry_point *successor)
{
    if (old->is_chained)
        links_unchain(cache, old);
    for (uint32_t number = old->incoming, next; number != NO_EXIT; number = next) {
        next = cache_exit(cache, number)->next_incoming;
        cache_exit(cache, number)->linked = false;
        links_connect(cache, number, successor);
    }
}

static void close_entry_points(struct cache *cache, struct fragment *fragment)
{
    fragment->retired = true;
    cache->retired_bytes += fragment->metadata_bytes;
    for (size_t i = 0; i < fragment->entry_point_count; i++) {
        struct entry_point *entry_point = &fragment->entry_points[i];
        if (cache_find(cache, entry_point->entry) != entry_point)
            continue;
        g_hash_table_remove(cache->entries[entry_point->entry.variant],
                            GSIZE_TO_POINTER(entry_point->entry.address));
        replace(cache, entry_point, NULL);
    }
}

void links_retire(struct cache *cache, struct fragment *fragment)
{
    if (fragment->retired)
        return;
    fragment_notes_retire(cache, fragment);
    for (struct fragment *each = fragment; each; each = each->side_entry)
        close_entry_points(cache, each);
    for (size_t i = 0; i < fragment->block_count; i++)
        if (fragment->blocks[i].calls)
            asm_make_unconditional(fragment->arena->area.view + fragment->blocks[i].return_check);
}

static void link_exits(struct cache *cache, struct fragment *fragment)
{
    for (uint32_t i = 0; i < fragment->exit_count; i++) {
        uint32_t number = fragment->first_exit + i;
        const struct exit *exit = cache_exit(cache, number);
        if (exit->kind == EXIT_DIRECT)
            links_connect(cache, number, cache_find(cache, exit_target(exit)));
        else if (exit->site)
            disconnect(cache, number);
    }
}

void links_publish(struct cache *cache, struct fragment *fragment)
{
    struct entry_point *replaced[MOST_BLOCKS];
    size_t count = fragment->entry_point_count;
    for (size_t i = 0; i < count; i++) {
        struct entry_point *entry_point = &fragment->entry_points[i];
        replaced[i] = cache_find(cache, entry_point->entry);
        g_hash_table_insert(cache->entries[entry_point->entry.variant],
                            GSIZE_TO_POINTER(entry_point->entry.address), entry_point);
    }
    link_exits(cache, fragment);
    for (size_t i = 0; i < count; i++) {
        if (fragment->entry_points[i].starts[ENTRY_BY_LOOKUP])
            links_chain(cache, &fragment->entry_points[i]);
        if (replaced[i])
            replace(cache, replaced[i], &fragment->entry_points[i]);
    }
}
