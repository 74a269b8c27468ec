#include "moved_text.h"

static struct code_range *code_range_at(const GArray *ranges, guint index)
{
    return &g_array_index(ranges, struct code_range, index);
}

/* The pages of the executable segment that a range of an object lies in. */
static struct address_range text_around(const struct code_range *range)
{
    const uint64_t page_mask = -(uint64_t)PAGE_BYTES;
    size_t count = 0;
    const struct code_segment *segments = object_code(range->known->object, &count);
    for (size_t i = 0; i < count; i++) {
        program_address start = segments[i].address + range->bias;
        struct address_range text = {start & page_mask,
                                     (start + segments[i].size + PAGE_BYTES - 1) & page_mask};
        if (range_contains(text, range->addresses.start))
            return text;
    }
    return (struct address_range){0};
}

/* An object's data follows its text, and goes when the object is unloaded. */
static bool is_still_loaded(const struct code_range *range, const GArray *mappings)
{
    program_address end = text_around(range).end;
    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (mapping->start < end || mapping->inode != range->inode)
            continue;
        /* A segment may begin anywhere in its first page. */
        object_address first = mapping->start - range->bias;
        return mapping->offset > 0 && (object_holds(range->known->object, first) ||
                                       object_holds(range->known->object, first + PAGE_BYTES - 1));
    }
    return false;
}

static bool is_listed(const GArray *ranges, const struct code_range *range)
{
    for (guint i = 0; i < ranges->len; i++)
        if (code_range_at(ranges, i)->known == range->known &&
            code_range_at(ranges, i)->bias == range->bias)
            return true;
    return false;
}

/* The text is not executable while it is being copied back, so it must be remembered. */
static void note_vacated_text(struct space *space, const GArray *code, const GArray *mappings)
{
    GArray *vacated = space->vacated_text;
    guint next = 0;
    for (guint i = 0; i < space->code->len; i++) {
        const struct code_range *old = code_range_at(space->code, i);
        while (next < code->len &&
               code_range_at(code, next)->addresses.start < old->addresses.start)
            next++;
        const struct code_range *now = next < code->len ? code_range_at(code, next) : NULL;
        bool stays = now && now->known == old->known && now->addresses.end == old->addresses.end;
        if (!stays && !old->generated && !old->moved && !is_listed(vacated, old))
            g_array_append_val(vacated, *old);
    }
    for (guint i = vacated->len; i-- > 0;)
        if (!is_still_loaded(code_range_at(vacated, i), mappings))
            g_array_remove_index_fast(vacated, i);
}

static void adopt_if_inside(struct code_range *range, const struct code_range *original,
                            bool is_writable)
{
    if (!range->generated || original->generated)
        return;
    struct address_range text = text_around(original);
    if (range->addresses.start < text.start || range->addresses.end > text.end)
        return;
    range->known = original->known;
    range->bias = original->bias;
    range->generated = false;
    range->moved = true;
    range->stable = !is_writable && !range->shared;
}

void moved_text_recognise(struct space *space, GArray *code, const GArray *mappings)
{
    note_vacated_text(space, code, mappings);
    const struct mapping *mapping = (const struct mapping *)(void *)mappings->data;
    for (guint i = 0; i < code->len; i++) {
        struct code_range *range = code_range_at(code, i);
        while (mapping->start != range->addresses.start)
            mapping++;
        for (guint j = 0; j < space->vacated_text->len; j++)
            adopt_if_inside(range, code_range_at(space->vacated_text, j), mapping->writable);
        /* In a program that was attached to, the text's unmoved ends tell. */
        if (i > 0)
            adopt_if_inside(range, code_range_at(code, i - 1), mapping->writable);
        if (i + 1 < code->len)
            adopt_if_inside(range, code_range_at(code, i + 1), mapping->writable);
    }
}
