/* Turns the counts of blocks into counts of instructions, without keeping them. */
#include "store.h"

#include <string.h>

struct walk {
    const struct profile *profile;
    struct collection collected;
    unsigned flags;
    instruction_visitor *visit;
    void *context;
    /* Its extras are zero between blocks: it is too large to be set afresh for each. */
    struct counted_instruction instruction;
};

static void look_up_names(const struct walk *walk, uint32_t index,
                          struct counted_instruction *instruction)
{
    const struct profile *profile = walk->profile;
    instruction->column = index;
    if (walk->flags & WALK_FUNCTIONS)
        instruction->function = store_function(profile, index);
    if (walk->flags & WALK_LINES) {
        struct source_place place = store_place(profile, index);
        instruction->source = place.source;
        instruction->line = place.line;
    }
    if (walk->flags & WALK_INLINED)
        instruction->inlined = store_inlined(profile, index);
}

/* Blocks mostly come in the order of their forms, which lie all over memory. */
static void prefetch_form(const GArray *forms, uint32_t present)
{
    enum { AHEAD = 24 };
    if (present + AHEAD >= forms->len)
        return;
    const struct instruction_form *form =
        g_array_index(forms, const struct instruction_form *, present + AHEAD);
    __builtin_prefetch(form);
    __builtin_prefetch(&form->traits.bytes_written);
}

static inline void visit_instruction(struct walk *walk, const struct block *block, uint32_t column,
                                     uint32_t at)
{
    struct counted_instruction *instruction = &walk->instruction;
    instruction->undecoded = walk->profile->has_stand_ins && form_is_stand_in(instruction->form);
    instruction->address = block->address + at;
    instruction->bytes = block->bytes + at;
    look_up_names(walk, column, instruction);
    walk->visit(instruction, walk->context);
}

/* `extras` may be NULL. */
static void visit_block(struct walk *walk, const struct block *block,
                        const struct block_counts *counts, const struct extras *extras)
{
    if (counts_are_zero(counts) && (!extras || extras_are_zero(extras)))
        return;
    struct counted_instruction *instruction = &walk->instruction;
    instruction->object = walk->profile->objects->pdata[block->object];
    instruction->counts = (struct block_counts){.runs = counts->runs};
    for (uint32_t at = 0, column = block->first, end; at < block->size; at = end, column++) {
        prefetch_form(walk->profile->forms, column);
        instruction->form = store_form(walk->profile, column);
        end = at + instruction->form->length;
        if (end == block->size) {
            instruction->counts = *counts;
            if (extras)
                instruction->extras = *extras;
        } else if (!counts->runs) {
            continue;
        }
        visit_instruction(walk, block, column, at);
    }
    if (extras)
        instruction->extras = (struct extras){0};
}

static void visit_entry(struct walk *walk, const struct block_entry *entry)
{
    visit_block(walk, entry->block, &entry->counts, &entry->extras);
}

static int by_block_address(const void *one, const void *other)
{
    const struct block *a = ((const struct block_entry *)one)->block;
    const struct block *b = ((const struct block_entry *)other)->block;
    return a->object != b->object ? COMPARE(a->object, b->object) : COMPARE(a->address, b->address);
}

/* Equal only for the same instruction: one address can have held several, under several names. */
static int by_identity(const void *one, const void *other)
{
    const struct counted_instruction *a = one;
    const struct counted_instruction *b = other;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->form->length != b->form->length)
        return COMPARE(a->form->length, b->form->length);
    if (a->function != b->function)
        return COMPARE(a->function->index, b->function->index);
    if (a->source != b->source)
        return COMPARE((uintptr_t)a->source, (uintptr_t)b->source);
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->inlined != b->inlined)
        return COMPARE((uintptr_t)a->inlined, (uintptr_t)b->inlined);
    return memcmp(a->bytes, b->bytes, a->form->length);
}

static void collect(const struct counted_instruction *instruction, void *parts)
{
    g_array_append_vals(parts, instruction, 1);
}

static void visit_overlapping(const struct walk *walk, const struct block_entry *entries,
                              size_t count, GArray *parts)
{
    struct walk collecting = *walk;
    collecting.visit = collect;
    collecting.context = g_array_set_size(parts, 0);
    for (size_t i = 0; i < count; i++)
        visit_entry(&collecting, &entries[i]);
    g_array_sort(parts, by_identity);

    struct counted_instruction *part = (struct counted_instruction *)parts->data;
    for (uint32_t i = 0; i < parts->len; i++) {
        if (i + 1 < parts->len && by_identity(&part[i], &part[i + 1]) == 0) {
            counts_add(&part[i + 1].counts, &part[i].counts);
            extras_add(&part[i + 1].extras, &part[i].extras);
        } else {
            walk->visit(&part[i], walk->context);
        }
    }
}

/* How many of the sorted entries, from the first on, are chained together by overlaps. */
static size_t count_overlapping(const struct block_entry *entries, size_t available)
{
    const struct block *first = entries[0].block;
    object_address end = first->address + first->size;
    size_t count = 1;
    for (; count < available; count++) {
        const struct block *block = entries[count].block;
        if (block->object != first->object || block->address >= end)
            break;
        end = MAX(end, block->address + block->size);
    }
    return count;
}

/* Empties `entries`. */
static void visit_entries(struct walk *walk, GArray *entries)
{
    bool merged = walk->flags & WALK_MERGED;
    if (merged)
        g_array_sort(entries, by_block_address);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct counted_instruction));
    for (size_t i = 0; i < entries->len;) {
        const struct block_entry *entry = &g_array_index(entries, struct block_entry, i);
        size_t count = merged ? count_overlapping(entry, entries->len - i) : 1;
        if (count == 1)
            visit_entry(walk, entry);
        else
            visit_overlapping(walk, entry, count, parts);
        i += count;
    }
    g_array_set_size(entries, 0);
}

static uint32_t region_number(const struct part *part)
{
    return part->region ? part->region->public.index : NO_REGION;
}

/* 0 for parts that the walk does not keep apart. */
static int compare_parts(const void *one, const void *other, void *walk)
{
    const struct part *a = *(struct part *const *)one, *b = *(struct part *const *)other;
    unsigned flags = ((const struct walk *)walk)->flags;
    int result = 0;
    if (flags & (WALK_BY_PROCESS | WALK_BY_THREAD))
        result = COMPARE(a->thread->public.process->index, b->thread->public.process->index);
    if (!result && (flags & WALK_BY_THREAD))
        result = COMPARE(a->thread->public.index, b->thread->public.index);
    if (!result && (flags & WALK_BY_REGION))
        result = COMPARE(region_number(a), region_number(b));
    return result;
}

static void walk_parts(struct walk *walk, GArray *entries)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (uint32_t i = 0; i < walk->profile->parts->len; i++) {
        struct part *part = walk->profile->parts->pdata[i];
        if (part->log && store_selects(walk->profile, part->region))
            g_ptr_array_add(parts, part);
    }
    g_ptr_array_sort_with_data(parts, compare_parts, walk);
    for (uint32_t i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        part_read(walk->profile, part, entries);
        if ((walk->flags & WALK_MERGED) && i + 1 < parts->len &&
            compare_parts(&parts->pdata[i], &parts->pdata[i + 1], walk) == 0)
            continue;
        if (walk->flags & (WALK_BY_PROCESS | WALK_BY_THREAD))
            walk->instruction.process = part->thread->public.process;
        walk->instruction.thread = walk->flags & WALK_BY_THREAD ? &part->thread->public : NULL;
        walk->instruction.region =
            (walk->flags & WALK_BY_REGION) && part->region ? &part->region->public : NULL;
        visit_entries(walk, entries);
    }
}

static void walk_totals(struct walk *walk, GArray *entries)
{
    const GPtrArray *blocks = walk->profile->blocks;
    for (uint32_t i = 0; i < blocks->len; i++) {
        const struct block *block = blocks->pdata[i];
        if (!(walk->flags & WALK_MERGED)) {
            visit_block(walk, block, &block->total, block->extras);
        } else if (!counts_are_zero(&block->total) || block->extras) {
            struct block_entry entry = {.block = block, .counts = block->total};
            if (block->extras)
                entry.extras = *block->extras;
            g_array_append_val(entries, entry);
        }
    }
    visit_entries(walk, entries);
}

void profile_walk(struct profile *profile, unsigned flags, instruction_visitor *visit,
                  void *context)
{
    store_fill_forms(profile);
    if (flags & WALK_FUNCTIONS)
        store_fill_functions(profile);
    if (flags & WALK_LINES)
        store_fill_places(profile);
    if (flags & WALK_INLINED)
        store_fill_inlined(profile);

    struct walk walk = {.profile = profile,
                        .collected = profile_collection(profile),
                        .flags = flags,
                        .visit = visit,
                        .context = context};
    walk.instruction.collected = &walk.collected;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct block_entry));
    if (flags & (WALK_BY_PROCESS | WALK_BY_THREAD | WALK_BY_REGION)) {
        store_end_burst(profile);
        walk_parts(&walk, entries);
    } else {
        walk_totals(&walk, entries);
    }
}

bool instruction_is_selected(const struct counted_instruction *instruction,
                             const struct mnemonic_filter *filter)
{
    return !filter ||
           (!instruction->undecoded && mnemonic_filter_matches(filter, instruction->form));
}
