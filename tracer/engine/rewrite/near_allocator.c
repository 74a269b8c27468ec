#include "near_allocator.h"

enum { CHUNK_BYTES = NEAR_ALLOCATOR_MOST_BYTES, CHUNK_REACH = 1 << 30 };

void near_allocator_init(struct near_allocator *allocator, struct areas *areas,
                         const struct space *space)
{
    *allocator = (struct near_allocator){
        .areas = areas,
        .space = space,
        .chunks = g_array_new(false, false, sizeof(struct address_range)),
        .claimed = address_tree_new(),
    };
}

void near_allocator_clear(struct near_allocator *allocator)
{
    g_array_unref(allocator->chunks);
    g_tree_unref(allocator->claimed);
}

void near_allocator_begin(struct near_allocator *allocator, struct thread *worker)
{
    allocator->worker = worker;
    allocator->taken = room_survey(worker->space);
}

void near_allocator_end(struct near_allocator *allocator)
{
    if (allocator->injecting)
        thread_end_injection(allocator->worker, &allocator->injection);
    allocator->injecting = false;
    g_clear_pointer(&allocator->taken, g_array_unref);
}

/* One injection serves all the pages, of which there may be thousands. */
static bool map(struct near_allocator *allocator, struct address_range pages)
{
    if (!allocator->injecting)
        allocator->injection = thread_begin_injection(allocator->worker);
    allocator->injecting = true;
    if (!areas_add_private_code(allocator->areas, allocator->space, &allocator->injection, pages))
        return false;
    g_array_append_val(allocator->taken, pages);
    return true;
}

static struct address_range *chunk_at(const struct near_allocator *allocator, guint index)
{
    return &g_array_index(allocator->chunks, struct address_range, index);
}

/* Below `near` if it can be, where it is in no heap's way. */
static struct address_range *add_chunk(struct near_allocator *allocator, program_address near)
{
    struct address_range below = {address_before(near, CHUNK_REACH - 1), near};
    cache_address start = room_find(allocator->taken, below, near, CHUNK_BYTES);
    if (!start)
        start = room_find(allocator->taken, range_at(near, CHUNK_REACH), near, CHUNK_BYTES);
    struct address_range chunk = range_at(start, CHUNK_BYTES);
    if (!start || !map(allocator, chunk))
        return NULL;
    range_set_add(allocator->claimed, chunk);
    g_array_append_val(allocator->chunks, chunk);
    return chunk_at(allocator, allocator->chunks->len - 1);
}

cache_address near_allocator_reserve(struct near_allocator *allocator, program_address near,
                                     size_t size)
{
    size = align_up(size, CODE_ALIGNMENT);
    g_assert(size <= CHUNK_BYTES);
    struct address_range *room = NULL;
    for (guint i = 0; i < allocator->chunks->len; i++) {
        struct address_range *chunk = chunk_at(allocator, i);
        if (distance_between(chunk->start, near) < CHUNK_REACH && chunk->end - chunk->start >= size)
            room = chunk;
    }
    if (!room && !(room = add_chunk(allocator, near)))
        return 0;
    room->start += size;
    return room->start - size;
}

void near_allocator_trim(struct near_allocator *allocator, const struct code *code)
{
    for (guint i = 0; i < allocator->chunks->len; i++) {
        struct address_range *chunk = chunk_at(allocator, i);
        if (range_contains(range_at(chunk->end - CHUNK_BYTES, CHUNK_BYTES), code->address))
            chunk->start = align_up(code_here(code), CODE_ALIGNMENT);
    }
}

static struct address_range page_around(uint64_t address)
{
    return range_at(page_of(address), PAGE_BYTES);
}

/* Nothing else of ours is mapped as a single page. */
static bool is_springboard_page(const struct near_allocator *allocator, struct address_range page)
{
    const struct address_range *mapped = areas_find(allocator->areas, allocator->space, page);
    return mapped && mapped->start == page.start && mapped->end == page.end;
}

static bool is_usable(const struct near_allocator *allocator, struct address_range page)
{
    return is_springboard_page(allocator, page) || room_is_free(allocator->taken, page);
}

bool near_allocator_can_claim(const struct near_allocator *allocator, cache_address springboard)
{
    return !range_set_find(allocator->claimed, range_at(springboard, SPRINGBOARD_BYTES)) &&
           is_usable(allocator, page_around(springboard)) &&
           is_usable(allocator, page_around(springboard + SPRINGBOARD_BYTES - 1));
}

bool near_allocator_claim(struct near_allocator *allocator, cache_address springboard)
{
    struct address_range bytes = range_at(springboard, SPRINGBOARD_BYTES);
    if (!near_allocator_can_claim(allocator, springboard))
        return false;
    for (struct address_range page = page_around(springboard); page.start < bytes.end;
         page = page_around(page.end))
        if (!is_springboard_page(allocator, page) && !map(allocator, page))
            return false;
    range_set_add(allocator->claimed, bytes);
    return true;
}

void near_allocator_release(struct near_allocator *allocator, cache_address springboard)
{
    g_tree_remove(allocator->claimed, GSIZE_TO_POINTER(springboard + SPRINGBOARD_BYTES - 1));
}
