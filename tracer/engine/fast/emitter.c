#include "emitter.h"
#include "links.h"

enum { HOT_ALIGNMENT = 32, NO_CONDITION = 16 };

static struct zone *zone_for(struct arena *arena, const struct path *path)
{
    return &arena->zones[path->is_hot ? ZONE_HOT : ZONE_CODE];
}

void emitter_begin(struct emitter *emitter, struct cache *cache, struct arena *arena,
                   const struct path *path)
{
    uint32_t alignment = path->loops ? LOOP_ALIGNMENT : path->is_hot ? HOT_ALIGNMENT : 1;
    uint32_t start = (zone_for(arena, path)->next + alignment - 1) & -alignment;
    emitter->cache = cache;
    emitter->arena = arena;
    emitter->path = path;
    emitter->draft = (struct fragment){
        .entry = path->entry,
        .arena = arena,
        .start = start,
        .block_count = (uint8_t)path->block_count,
        .counter_count = (uint8_t)path->counter_count,
        .is_hot = path->is_hot,
        .loops = path->loops,
        .can_change = path->can_change,
        .first_exit = cache->exits->len,
        .first_counter = cache->counters,
        .incoming = NO_EXIT,
        .opens = NO_REGION,
    };
    cache->counters += path->counter_count;
    emitter->code = (struct code){emitter->buffer, emitter->buffer, arena_address(arena, start)};
    emitter->state = (struct mark){0};
    emitter->rsp_may_have_risen = false;
    emitter->mark_count = emitter->departure_count = 0;
    emit_mark(emitter);
}

/* One allocation holds the fragment, its blocks, its marks and the program's bytes. */
static struct fragment *new_fragment(const struct emitter *emitter)
{
    const struct path *path = emitter->path;
    size_t blocks_size = path->block_count * sizeof *path->blocks;
    size_t marks_size = emitter->mark_count * sizeof *emitter->marks;
    struct fragment *fragment = g_malloc(sizeof *fragment + blocks_size + marks_size + path->size);
    *fragment = emitter->draft;
    fragment->size = (uint16_t)code_size(&emitter->code);
    fragment->mark_count = (uint16_t)emitter->mark_count;
    fragment->blocks = (struct block *)(void *)(fragment + 1);
    fragment->marks = (struct mark *)(void *)(fragment->blocks + path->block_count);
    fragment->bytes = (uint8_t *)(fragment->marks + emitter->mark_count);
    memcpy(fragment->blocks, path->blocks, blocks_size);
    memcpy(fragment->marks, emitter->marks, marks_size);
    memcpy(fragment->bytes, path->bytes, path->size);
    return fragment;
}

struct fragment *emitter_finish(struct emitter *emitter)
{
    struct cache *cache = emitter->cache;
    struct fragment *fragment = new_fragment(emitter);
    for (uint32_t i = 0; i < fragment->exit_count; i++)
        cache_exit(cache, fragment->first_exit + i)->fragment = fragment;
    memcpy(emitter->arena->area.view + fragment->start, emitter->buffer, fragment->size);
    struct zone *zone = zone_for(emitter->arena, emitter->path);
    zone->next = fragment->start + fragment->size;
    g_ptr_array_add(zone->owners, fragment);
    g_ptr_array_set_size(cache->owners, (int)cache->counters);
    for (size_t i = 0; i < fragment->counter_count; i++)
        cache->owners->pdata[fragment->first_counter + i] = fragment;
    return fragment;
}

void emit_mark(struct emitter *emitter)
{
    emitter->state.offset = (uint16_t)code_size(&emitter->code);
    if (emitter->mark_count &&
        emitter->marks[emitter->mark_count - 1].offset == emitter->state.offset)
        emitter->mark_count--;
    emitter->marks[emitter->mark_count++] = emitter->state;
}

void emit_position(struct emitter *emitter, size_t at)
{
    emitter->state.whereabouts = BEFORE_BYTE;
    emitter->state.at = (uint16_t)at;
    emitter->state.verbatim = false;
    emit_mark(emitter);
}

bool emit_borrow(struct emitter *emitter, enum gpr gpr)
{
    if (emitter->state.spilled >> gpr & 1)
        return false;
    asm_store(&emitter->code, LOCAL_AT(spills, gpr), gpr);
    emitter->state.spilled |= 1U << gpr;
    emit_mark(emitter);
    return true;
}

void emit_give_back(struct emitter *emitter, enum gpr gpr)
{
    asm_load(&emitter->code, gpr, LOCAL_AT(spills, gpr));
    emitter->state.spilled &= ~(1U << gpr);
    emit_mark(emitter);
}

void emit_give_back_all(struct emitter *emitter, uint16_t gprs)
{
    while (emitter->state.spilled & gprs)
        emit_give_back(emitter, __builtin_ctz(emitter->state.spilled & gprs));
}

uint32_t emit_exit_record(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    struct exit exit = {target, .state = emitter->state, .kind = kind};
    g_array_append_val(emitter->cache->exits, exit);
    emitter->draft.exit_count++;
    return emitter->cache->exits->len - 1;
}

static void emit_patchable_jump(struct emitter *emitter, unsigned condition, uint32_t exit)
{
    const uint8_t idle_prefix = 0x2e; /* a nop would keep a compare from fusing with its branch */
    struct code *code = &emitter->code;
    size_t opcode_size = condition == NO_CONDITION ? 1 : 2;
    while ((code_here(code) + opcode_size) % PATCH_WINDOW > PATCH_WINDOW - REL32_SIZE)
        ASM(code, idle_prefix);
    if (condition == NO_CONDITION)
        ASM(code, 0xe9);
    else
        ASM(code, 0x0f, 0x80 | condition);
    cache_exit(emitter->cache, exit)->site = emitter->draft.start + code_size(code);
    asm_u32(code, 0);
}

void emit_exit(struct emitter *emitter, enum exit_kind kind, uint64_t target)
{
    emit_patchable_jump(emitter, NO_CONDITION, emit_exit_record(emitter, kind, target));
}

void emit_exit_if(struct emitter *emitter, unsigned condition, enum exit_kind kind)
{
    emit_patchable_jump(emitter, condition, emit_exit_record(emitter, kind, 0));
}

void emit_exit_unless_rcx_zero(struct emitter *emitter, enum exit_kind kind)
{
    uint8_t *zero = asm_skip_if_rcx_zero(&emitter->code);
    emit_exit(emitter, kind, 0);
    asm_land(&emitter->code, zero);
}

static uint32_t add_direct_exit(struct emitter *emitter, struct entry target)
{
    struct mark state = {.whereabouts = AT_EXIT, .at = emitter->draft.exit_count};
    uint32_t number = emit_exit_record(emitter, EXIT_DIRECT, target.address);
    cache_exit(emitter->cache, number)->variant = target.variant;
    cache_exit(emitter->cache, number)->state = state;
    return number;
}

void emit_leave(struct emitter *emitter, struct entry target)
{
    uint32_t number = add_direct_exit(emitter, target);
    emitter->state = cache_exit(emitter->cache, number)->state;
    emit_mark(emitter);
    emit_patchable_jump(emitter, NO_CONDITION, number);
}

void emit_leave_if(struct emitter *emitter, unsigned condition, struct entry target)
{
    emit_patchable_jump(emitter, condition, add_direct_exit(emitter, target));
}
