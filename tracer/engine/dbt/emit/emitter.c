#include "emitter.h"
#include "dbt/cache/links.h"

enum { COUNTER_RESERVE = 8 * MOST_BLOCKS };

enum { TOLERATED_RETIRED_BYTES = 8 << 20 };

static struct zone *zone_for(struct arena *arena, const struct graph *graph)
{
    return &arena->zones[graph->is_hot ? ZONE_HOT : ZONE_CODE];
}

static bool has_room(struct cache *cache, const struct arena *arena)
{
    /* Only a new cache frees what retired fragments hold. */
    bool is_mostly_retired =
        cache->retired_bytes >
        MAX(TOLERATED_RETIRED_BYTES, 3 * (cache->metadata_bytes - cache->retired_bytes));
    cache->full |= is_mostly_retired || !arena_has_room(arena) ||
                   cache->counters > cache_counter_capacity(cache) - COUNTER_RESERVE;
    return !cache->full;
}

struct emitter *emitter_begin(struct cache *cache, struct arena *arena, struct graph *graph)
{
    static struct emitter only;
    struct emitter *emitter = &only;
    if (!has_room(cache, arena))
        return NULL;
    links_prepare_lookup(cache, graph->entry.variant);
    links_prepare_lookup(cache, variant_outer(graph->entry.variant));
    if (cache->mode.inline_regions)
        links_prepare_lookup(cache, VARIANT_IDLE);
    /* A fragment's exits are numbered consecutively, so the shared ones must be made first. */
    links_stray_return(cache, arena, graph->entry.variant);

    /* Not aligned: the CPU's branch history tells targets apart by their lowest bits. */
    uint32_t start = zone_for(arena, graph)->next;
    emitter->cache = cache;
    emitter->arena = arena;
    emitter->graph = graph;
    emitter->draft = (struct fragment){
        .entry = graph->entry,
        .arena = arena,
        .start = start,
        .block_count = (uint8_t)graph->block_count,
        .counter_count = (uint16_t)graph->counter_count,
        .layouts = graph->layouts,
        .is_hot = graph->is_hot,
        .can_change = graph->can_change,
        .first_exit = cache->exits->len,
        .first_counter = cache->counters,
        .is_banked = cache_has_banks(cache, graph->entry.variant),
    };
    cache->counters += graph->counter_count;
    emitter->code = code_in(emitter->buffer, sizeof emitter->buffer, arena_address(arena, start));
    emitter->state = (struct translation_entry){.spilled = LINK_REGISTERS};
    emitter->translation_count = emitter->side_exit_count = 0;
    emit_translation_entry(emitter);
    return emitter;
}

struct entry_point *emitter_add_entry_point(struct emitter *emitter, struct entry entry)
{
    struct entry_point *entry_point =
        &NEXT_IN(emitter->entry_points, emitter->draft.entry_point_count);
    *entry_point = (struct entry_point){entry, .incoming = NO_EXIT};
    return entry_point;
}

void emitter_add_stub_counter(struct emitter *emitter)
{
    emitter->graph->blocks[0].counters[WAY_THROUGH] = emitter->draft.counter_count++;
    emitter->cache->counters++;
}

static void *append(uint8_t **next, const void *data, size_t size)
{
    *next += size;
    return memcpy(*next - size, data, size);
}

/* One allocation holds the fragment and its arrays, the most strictly aligned first. */
static struct fragment *new_fragment(const struct emitter *emitter)
{
    const struct graph *graph = emitter->graph;
    const struct fragment *draft = &emitter->draft;
    size_t entry_points = draft->entry_point_count * sizeof(struct entry_point);
    size_t blocks = graph->block_count * sizeof(struct block);
    size_t records = draft->record_count * sizeof(struct placed_record);
    static uint8_t packed[MOST_TRANSLATION_ENTRIES * PACKED_ENTRY_BYTES];
    size_t translations =
        translation_entries_pack(emitter->translations, emitter->translation_count, packed);
    size_t size = sizeof *draft + entry_points + blocks + records + translations + graph->size;
    uint8_t *next = obstack_alloc(&emitter->cache->fragments, size);
    emitter->cache->metadata_bytes += size;
    struct fragment *fragment = append(&next, draft, sizeof *draft);
    fragment->metadata_bytes = (uint32_t)size;
    fragment->size = (uint32_t)code_size(&emitter->code);
    fragment->translation_count = (uint16_t)emitter->translation_count;
    fragment->entry_points = append(&next, emitter->entry_points, entry_points);
    fragment->blocks = append(&next, graph->blocks, blocks);
    fragment->records = append(&next, emitter->records, records);
    fragment->translations = append(&next, packed, translations);
    fragment->bytes = append(&next, graph->bytes, graph->size);
    for (size_t i = 0; i < fragment->entry_point_count; i++)
        fragment->entry_points[i].fragment = fragment;
    return fragment;
}

struct fragment *emitter_finish(struct emitter *emitter)
{
    struct cache *cache = emitter->cache;
    struct fragment *fragment = new_fragment(emitter);
    for (uint32_t i = 0; i < fragment->exit_count; i++)
        cache_exit(cache, fragment->first_exit + i)->fragment = fragment;
    struct zone *zone = zone_for(emitter->arena, emitter->graph);
    arena_advance(emitter->arena, zone, fragment->start + fragment->size);
    memcpy(emitter->arena->area.view + fragment->start, emitter->buffer, fragment->size);
    g_ptr_array_add(zone->owners, fragment);
    g_ptr_array_set_size(cache->owners, (int)cache->counters);
    for (size_t i = 0; i < fragment->counter_count; i++)
        cache->owners->pdata[fragment->first_counter + i] = fragment;
    return fragment;
}

void emit_translation_entry(struct emitter *emitter)
{
    g_assert(code_size(&emitter->code) < MOST_CODE);
    emitter->state.offset = code_size(&emitter->code);
    if (emitter->translation_count &&
        emitter->translations[emitter->translation_count - 1].offset == emitter->state.offset)
        emitter->translation_count--;
    NEXT_IN(emitter->translations, emitter->translation_count) = emitter->state;
}

void emitter_add_side_exit(struct emitter *emitter, const struct ir_instruction *instruction,
                           uint8_t *skip)
{
    NEXT_IN(emitter->side_exits, emitter->side_exit_count) =
        (struct side_exit){instruction, emitter->state, skip, emitter->run};
}

void emit_begin_side_exit(struct emitter *emitter, const struct side_exit *side_exit)
{
    asm_land_far(&emitter->code, side_exit->skip);
    emitter->state = side_exit->state;
    emitter->run = side_exit->run;
    emit_translation_entry(emitter);
}

void emit_position(struct emitter *emitter, size_t at)
{
    emitter->state.pc_kind = BEFORE_BYTE;
    emitter->state.at = at;
    emitter->state.verbatim = false;
    emit_translation_entry(emitter);
}

bool emit_spill(struct emitter *emitter, enum gpr gpr)
{
    emitter->run.base_in_r11 &= gpr != GPR_R11;
    if (emitter->state.spilled >> gpr & 1)
        return false;
    asm_store(&emitter->code, CONTEXT_AT(spills, gpr), gpr);
    emitter->state.spilled |= 1U << gpr;
    emit_translation_entry(emitter);
    return true;
}

void emit_restore(struct emitter *emitter, enum gpr gpr)
{
    asm_load(&emitter->code, gpr, CONTEXT_AT(spills, gpr));
    emitter->run.base_in_r11 &= gpr != GPR_R11;
    emitter->state.spilled &= ~(1U << gpr);
    emit_translation_entry(emitter);
}

void emit_restore_all(struct emitter *emitter, uint16_t gprs)
{
    while (emitter->state.spilled & gprs)
        emit_restore(emitter, __builtin_ctz(emitter->state.spilled & gprs));
}

void emit_spill_only(struct emitter *emitter, uint16_t gprs)
{
    emit_restore_all(emitter, ~gprs);
    while (gprs & ~emitter->state.spilled)
        emit_spill(emitter, __builtin_ctz(gprs & ~emitter->state.spilled));
}

uint32_t emit_exit_record(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    g_assert(emitter->draft.exit_count < UINT16_MAX);
    struct exit exit = {target, .state = emitter->state, .kind = kind};
    g_array_append_val(emitter->cache->exits, exit);
    emitter->draft.exit_count++;
    return emitter->cache->exits->len - 1;
}

static void set_site(struct emitter *emitter, uint32_t exit)
{
    cache_exit(emitter->cache, exit)->site = emitter_here(emitter) - REL32_SIZE;
    emitter->arena->exits_without_exit_stub++;
}

static void emit_patchable(struct emitter *emitter, const uint8_t *opcode, size_t size,
                           uint32_t exit)
{
    const uint8_t idle_prefix = 0x2e; /* a nop would keep a compare from fusing with its branch */
    struct code *code = &emitter->code;
    while ((code_here(code) + size) % PATCH_WINDOW > PATCH_WINDOW - REL32_SIZE)
        ASM(code, idle_prefix);
    asm_bytes(code, opcode, size);
    asm_u32(code, 0);
    set_site(emitter, exit);
}

void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    emit_patchable(emitter, (uint8_t[]){JMP}, 1, emit_exit_record(emitter, kind, target));
}

void emit_exit_unless_rcx_zero(struct emitter *emitter, enum exit_kind kind)
{
    uint8_t *zero = asm_skip_if_rcx_zero(&emitter->code);
    emit_exit(emitter, kind, 0);
    asm_land(&emitter->code, zero);
}

/* Only a direct exit is patched while threads run, so this one may lie anywhere. */
const uint8_t *emit_exit_unless_rcx_one(struct emitter *emitter, enum exit_kind kind)
{
    const uint8_t *end = asm_skip_far_unless_rcx_one(&emitter->code);
    set_site(emitter, emit_exit_record(emitter, kind, 0));
    return end - JUMP_SIZE;
}

static struct translation_entry state_at_next_exit(const struct emitter *emitter)
{
    return (struct translation_entry){
        .pc_kind = AT_EXIT, .at = emitter->draft.exit_count, .spilled = emitter->state.spilled};
}

static uint32_t add_direct_exit(struct emitter *emitter, struct entry target, bool calls)
{
    g_assert((emitter->state.spilled & ~LINK_REGISTERS) == 0);
    struct translation_entry state = state_at_next_exit(emitter);
    state.pending_fixup = calls ? RETURN_ADDRESS_DUE : NO_FIXUP;
    uint32_t number = emit_exit_record(emitter, EXIT_DIRECT, target.address);
    struct exit *exit = cache_exit(emitter->cache, number);
    exit->variant = target.variant;
    exit->entry_kind = calls ? ENTRY_BY_CALL : state.spilled ? ENTRY_BY_JUMP : ENTRY_BY_LOOP;
    exit->state = state;
    return number;
}

void emit_leave(struct emitter *emitter, struct entry target)
{
    emitter->state = state_at_next_exit(emitter);
    emit_translation_entry(emitter);
    emit_spill_only(emitter, LINK_REGISTERS);
    emit_leave_as_spilled(emitter, target);
}

void emit_leave_as_spilled(struct emitter *emitter, struct entry target)
{
    emit_patchable(emitter, (uint8_t[]){JMP}, 1, add_direct_exit(emitter, target, false));
}

void emit_leave_if(struct emitter *emitter, unsigned condition, struct entry target)
{
    emit_patchable(emitter, (uint8_t[]){JUMP_IF(condition)}, 2,
                   add_direct_exit(emitter, target, false));
}

void emit_leave_by_call(struct emitter *emitter, struct entry target)
{
    emit_patchable(emitter, (uint8_t[]){CALL_DIRECT}, 1, add_direct_exit(emitter, target, true));
}
