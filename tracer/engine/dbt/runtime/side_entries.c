#include "side_entries.h"
#include "dbt/cache/fragment_notes.h"
#include "dbt/cache/links.h"
#include "dbt/emit/emit.h"

static struct emitter *begin(struct cache *cache, struct fragment *host, struct entry entry)
{
    static struct graph stub;
    graph_begin_stub(&stub, entry);
    stub.is_hot = host->is_hot;
    return emitter_begin(cache, host->arena, &stub);
}

static struct fragment *finish(struct emitter *emitter, struct fragment *host, uint32_t target,
                               uint16_t spilled)
{
    emit_spill_only(emitter, spilled);
    asm_jump(&emitter->code, arena_address(host->arena, target));
    struct fragment *side_entry = emitter_finish(emitter);
    side_entry->host = host;
    side_entry->side_entry = host->side_entry;
    host->side_entry = side_entry;
    fragment_notes_add(emitter->cache, side_entry);
    return side_entry;
}

struct entry_point *side_entry_add(struct cache *cache, struct fragment *host, size_t block,
                                   enum entry_kind kind)
{
    struct entry entry = {host->blocks[block].address, host->entry.variant};
    struct emitter *emitter = begin(cache, host, entry);
    if (!emitter)
        return NULL;
    const struct block *target = &host->blocks[block];
    emitter_add_stub_counter(emitter);
    emit_stub_entry_point(emitter, kind);
    emit_charge(emitter, target->prepaid);
    emit_count(emitter, 0, target->flags_dead ? INCREMENT_OVER_FLAGS : INCREMENT_WITH_SPILL);
    struct fragment *side_entry = finish(emitter, host, target->start, block_spilled(target));
    side_entry->host_block = (uint8_t)block;
    links_publish(cache, side_entry);
    return side_entry->entry_points;
}

bool side_entry_add_kind(struct cache *cache, struct entry_point *entry_point, enum entry_kind kind)
{
    struct fragment *host = fragment_host(entry_point->fragment);
    struct emitter *emitter = begin(cache, host, entry_point->entry);
    if (!emitter)
        return false;
    static const uint16_t spills[] = {[ENTRY_BY_JUMP] = LINK_REGISTERS,
                                      [ENTRY_BY_CALL] = LINK_REGISTERS,
                                      [ENTRY_BY_LOOKUP] = LOOKUP_REGISTERS};
    entry_point->starts[kind] = emitter_here(emitter);
    emit_prologue(emitter, entry_point, 1U << kind, 0, spills[kind]);
    finish(emitter, host, entry_point->body, entry_point->spilled);
    if (kind == ENTRY_BY_LOOKUP)
        links_chain(cache, entry_point);
    return true;
}
