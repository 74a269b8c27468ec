/* Fills the columns that say what each instruction is, and which function it is of. */
#include "store.h"

#include <string.h>

static const char unknown[] = "(unknown)";

bool form_is_stand_in(const struct instruction_form *form)
{
    return form->traits.mnemonic == unknown;
}

/* For an instruction that the CPU ran and the decoder does not know. */
static const struct instruction_form *stand_in_form(size_t size)
{
    static struct instruction_form forms[INSTRUCTION_MAX_LENGTH + 1];
    uint8_t length = (uint8_t)MIN(size, INSTRUCTION_MAX_LENGTH);
    forms[length].length = length;
    forms[length].traits =
        (struct instruction_traits){.mnemonic = unknown, .isa = unknown, .category = unknown};
    return &forms[length];
}

static void decode_block(struct profile *profile, struct block *block, uint32_t *next)
{
    enum { GROWTH = 1 << 12 };
    if (profile->forms->len - *next < block->size)
        g_array_set_size(profile->forms, *next + block->size + GROWTH);
    const struct instruction_form **forms =
        &g_array_index(profile->forms, const struct instruction_form *, 0);
    block->first = *next;
    for (uint32_t at = 0; at < block->size; at += forms[(*next)++]->length) {
        const struct instruction_form *form = decode(block->bytes + at, block->size - at);
        forms[*next] = form ? form : stand_in_form(block->size - at);
        profile->has_stand_ins |= !form;
        if (form && form->masked)
            g_array_append_vals(profile->masked, &((struct masked_instruction){block, *next}), 1);
    }
}

void store_fill_forms(struct profile *profile)
{
    uint32_t next = profile->forms->len;
    for (; profile->decoded_blocks < profile->blocks->len; profile->decoded_blocks++)
        decode_block(profile, profile->blocks->pdata[profile->decoded_blocks], &next);
    g_array_set_size(profile->forms, next);
}

/* An engine records what the decoder refuses as a block of its own. */
bool profile_may_have_undecoded(const struct profile *profile)
{
    for (uint32_t i = profile->decoded_blocks; i < profile->blocks->len; i++) {
        const struct block *block = profile->blocks->pdata[i];
        if (block->size <= INSTRUCTION_MAX_LENGTH && !decode(block->bytes, block->size))
            return true;
    }
    return profile->has_stand_ins;
}

uint32_t store_block_length(const struct profile *profile, const struct block *block)
{
    if (block->index + 1 == profile->decoded_blocks)
        return profile->forms->len - block->first;
    return ((const struct block *)profile->blocks->pdata[block->index + 1])->first - block->first;
}

uint64_t profile_instructions(struct profile *profile)
{
    store_fill_forms(profile);
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->blocks->len; i++) {
        const struct block *block = profile->blocks->pdata[i];
        total += block->total.runs * store_block_length(profile, block);
    }
    return total;
}

guint function_hash(const void *function)
{
    const struct profile_function *f = function;
    return (guint)(f->start ^ f->start >> 32) * 31 + f->object->index;
}

gboolean function_equal(const void *one, const void *other)
{
    const struct profile_function *a = one;
    const struct profile_function *b = other;
    return a->start == b->start && a->object == b->object && strcmp(a->name, b->name) == 0;
}

uint32_t store_add_function(struct profile *profile, const struct profile_function *like)
{
    struct profile_function *function = g_hash_table_lookup(profile->function_set, like);
    if (!function) {
        function = g_memdup2(like, sizeof *like);
        function->index = profile->functions->len;
        function->name = store_intern(profile, like->name);
        g_ptr_array_add(profile->functions, function);
        g_hash_table_add(profile->function_set, function);
    }
    return function->index;
}

/* Addresses that are all of one function. */
struct stretch {
    uint32_t object, function;
    object_address start, end;
};

/* A stretch around `address`: its whole function, or else no more than up to `wanted_end`. */
static struct stretch find_stretch(struct profile *profile, const struct stored_object *object,
                                   object_address address, object_address wanted_end)
{
    struct function found;
    g_autofree char *unnamed = NULL;
    if (!object_function_at(object->live, address, &found)) {
        unnamed = g_strdup_printf("(unnamed in %s)", object->public.name);
        found = (struct function){.name = unnamed, .size = UINT64_MAX};
    }
    struct profile_function like = {
        .name = found.name, .object = &object->public, .start = found.start};
    struct stretch stretch = {object->public.index, store_add_function(profile, &like), found.start,
                              found.start + found.size};
    if (unnamed || object_has_symbol_in(object->live, stretch.start + 1, stretch.end)) {
        bool crosses = object_has_symbol_in(object->live, address + 1, wanted_end);
        stretch.start = address;
        stretch.end = crosses ? address + 1 : MIN(stretch.end, wanted_end);
    }
    return stretch;
}

const struct profile_function *profile_function_at(struct profile *profile, uint32_t object,
                                                   object_address address, object_address *end)
{
    struct stretch stretch = find_stretch(profile, profile->objects->pdata[object], address, *end);
    *end = MIN(*end, stretch.end);
    return profile->functions->pdata[stretch.function];
}

static void name_block(struct profile *profile, const struct block *block, struct stretch *stretch)
{
    uint32_t end = block->first + store_block_length(profile, block);
    object_address address = block->address;
    for (uint32_t i = block->first; i < end; i++) {
        if (stretch->object != block->object || address < stretch->start || address >= stretch->end)
            *stretch = find_stretch(profile, profile->objects->pdata[block->object], address,
                                    block->address + block->size);
        g_array_index(profile->function_indexes, uint32_t, i) = stretch->function;
        /* Nearly always the rest is of that function too, and its forms need not be fetched. */
        if (stretch->end < block->address + block->size)
            address += store_form(profile, i)->length;
    }
}

void store_fill_functions(struct profile *profile)
{
    store_fill_forms(profile);
    g_array_set_size(profile->function_indexes, profile->forms->len);
    struct stretch latest = {0};
    for (; profile->named_blocks < profile->blocks->len; profile->named_blocks++)
        name_block(profile, profile->blocks->pdata[profile->named_blocks], &latest);
}
