#include "pages.h"
#include "links.h"

#include <string.h>

/* Reading a page again takes less time than translating a few of its blocks. */
enum { MOST_SNAPSHOTS = 512 };

struct page {
    struct page_bytes *snapshot; /* of stable code only, and only of the latest pages */
    bool was_read;               /* as stable code */
    bool was_private;            /* then, so it may differ from the file */
    GPtrArray *fragments;
    uint8_t *block_starts[VARIANT_COUNT];
};

static struct page *find_page(const struct cache *cache, program_address address)
{
    return g_hash_table_lookup(cache->pages, GSIZE_TO_POINTER(address / PAGE_BYTES));
}

static struct page *require_page(struct cache *cache, program_address address)
{
    struct page *page = find_page(cache, address);
    if (!page) {
        page = g_new(struct page, 1);
        *page = (struct page){.fragments = g_ptr_array_new()};
        g_hash_table_insert(cache->pages, GSIZE_TO_POINTER(address / PAGE_BYTES), page);
    }
    return page;
}

void page_free(void *data)
{
    struct page *page = data;
    g_free(page->snapshot);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        g_free(page->block_starts[variant]);
    g_ptr_array_unref(page->fragments);
    g_free(page);
}

static void read_page(const struct space *space, program_address address, program_address limit,
                      struct page_bytes *page)
{
    page->address = page_of(address);
    page->size = space_read_code(space, page->address, page->bytes,
                                 MIN(sizeof page->bytes, limit - page->address));
}

bool pages_is_stable(const struct cache *cache, const struct code_range *range,
                     program_address address)
{
    return range->stable ||
           g_tree_lookup_node(cache->guarded_pages, GSIZE_TO_POINTER(page_of(address)));
}

const struct page_bytes *pages_read_afresh(const struct cache *cache,
                                           const struct code_range *range, program_address address)
{
    static struct page_bytes fresh;
    read_page(cache->space, address, range->addresses.end, &fresh);
    return &fresh;
}

/* Returns whether any of it is private. Only then can it have patches or uprobes to hide, and
 * looking for those would bring the file into the tracer's memory. */
static bool take_snapshot(const struct space *space, program_address address, program_address limit,
                          struct page_bytes *page)
{
    page->address = page_of(address);
    page->size = memory_read(space->memory, page->address, page->bytes,
                             MIN(sizeof page->bytes, limit - page->address));
    bool pages[2];
    memory_find_private_pages(space->memory, page->address, G_N_ELEMENTS(pages), pages);
    bool is_private = pages[0] || (pages[1] && page->size > PAGE_BYTES);
    if (is_private)
        read_page(space, address, limit, page);
    return is_private;
}

static void drop_snapshot(struct page *page)
{
    if (page)
        g_clear_pointer(&page->snapshot, g_free);
}

const struct page_bytes *pages_read(struct cache *cache, const struct code_range *range,
                                    program_address address)
{
    struct page *page = require_page(cache, address);
    if (page->snapshot)
        return page->snapshot;

    if (cache->snapshots.length == MOST_SNAPSHOTS)
        drop_snapshot(find_page(cache, GPOINTER_TO_SIZE(g_queue_pop_head(&cache->snapshots))));
    g_queue_push_tail(&cache->snapshots, GSIZE_TO_POINTER(address));
    page->snapshot = g_new(struct page_bytes, 1);
    program_address next = page_of(address) + PAGE_BYTES;
    page->was_read = true;
    page->was_private |= take_snapshot(
        cache->space, address, pages_is_stable(cache, range, next) ? range->addresses.end : next,
        page->snapshot);
    return page->snapshot;
}

/* The page that was asked for last, since blocks come in runs. */
struct cursor {
    program_address address;
    struct page *page;
};

static struct page *add_to_page(struct cache *cache, struct fragment *fragment,
                                program_address address, struct cursor *cursor)
{
    if (cursor->page && cursor->address == page_of(address))
        return cursor->page;
    *cursor = (struct cursor){page_of(address), require_page(cache, address)};
    GPtrArray *fragments = cursor->page->fragments;
    while (fragments->len > 0 &&
           ((const struct fragment *)fragments->pdata[fragments->len - 1])->retired)
        g_ptr_array_set_size(fragments, (int)fragments->len - 1);
    if (fragments->len == 0 || fragments->pdata[fragments->len - 1] != fragment)
        g_ptr_array_add(fragments, fragment);
    return cursor->page;
}

/* Whether this block stands for the program's code at its address, whoever comes there. */
static bool is_original(const struct fragment *fragment, size_t block)
{
    return fragment->can_be_hot && !fragment->blocks[block].is_clone &&
           (block > 0 || !(fragment->entry.address & PAST_HOOK));
}

/* Whether others may enter this block, and should not copy it again. */
static bool is_shared(const struct fragment *fragment, size_t block)
{
    return is_original(fragment, block) && !fragment->blocks[block].continues;
}

static void set_block_start(struct page *page, struct entry entry, bool starts)
{
    if (!page->block_starts[entry.variant])
        page->block_starts[entry.variant] = g_malloc0(PAGE_BYTES / CHAR_BIT);
    uint8_t *byte = &page->block_starts[entry.variant][entry.address % PAGE_BYTES / CHAR_BIT];
    unsigned bit = 1U << entry.address % CHAR_BIT;
    *byte = starts ? *byte | bit : *byte & ~bit;
}

void pages_add_fragment(struct cache *cache, struct fragment *fragment)
{
    struct cursor cursor = {0};
    add_to_page(cache, fragment, fragment->entry.address & ~PAST_HOOK, &cursor);
    for (size_t i = 0; i < fragment->block_count; i++) {
        const struct block *block = &fragment->blocks[i];
        if (block->size == 0)
            continue;
        struct page *page = add_to_page(cache, fragment, block->address, &cursor);
        if (is_shared(fragment, i))
            set_block_start(page, (struct entry){block->address, fragment->entry.variant}, true);
        add_to_page(cache, fragment, block->address + block->size - 1, &cursor);
    }
}

const uint8_t *pages_block_starts(const struct cache *cache, struct entry entry)
{
    const struct page *page = find_page(cache, entry.address);
    return page ? page->block_starts[entry.variant] : NULL;
}

static struct fragment *find_block(const struct cache *cache, struct entry entry, size_t *block,
                                   bool (*is_wanted)(const struct fragment *, size_t))
{
    const struct page *page = find_page(cache, entry.address);
    for (guint i = page ? page->fragments->len : 0; i-- > 0;) {
        struct fragment *fragment = page->fragments->pdata[i];
        if (fragment->retired || fragment->entry.variant != entry.variant)
            continue;
        for (*block = 0; *block < fragment->block_count; ++*block)
            if (fragment->blocks[*block].address == entry.address && is_wanted(fragment, *block))
                return fragment;
    }
    return NULL;
}

struct fragment *pages_find_block(const struct cache *cache, struct entry entry, size_t *block)
{
    return starts_block(pages_block_starts(cache, entry), entry.address)
               ? find_block(cache, entry, block, is_shared)
               : NULL;
}

static bool is_profiled_original(const struct fragment *fragment, size_t block)
{
    return is_original(fragment, block) && fragment->blocks[block].has_run;
}

struct fragment *pages_find_profiled(const struct cache *cache, struct entry entry, size_t *block)
{
    return find_block(cache, entry, block, is_profiled_original);
}

void pages_release_blocks(struct cache *cache, const struct fragment *fragment)
{
    for (size_t i = 0; i < fragment->block_count && !fragment->retired; i++) {
        struct entry entry = {fragment->blocks[i].address, fragment->entry.variant};
        struct page *page = is_shared(fragment, i) ? find_page(cache, entry.address) : NULL;
        if (page)
            set_block_start(page, entry, false);
    }
}

void pages_retire(struct cache *cache, const GPtrArray *fragments)
{
    for (guint i = 0; i < fragments->len; i++) {
        pages_release_blocks(cache, fragments->pdata[i]);
        links_retire(cache, fragments->pdata[i]);
    }
}

static void forget_page(struct cache *cache, uint64_t number)
{
    const struct page *page = g_hash_table_lookup(cache->pages, GSIZE_TO_POINTER(number));
    if (page)
        pages_retire(cache, page->fragments);
    g_hash_table_remove(cache->pages, GSIZE_TO_POINTER(number));
}

void pages_forget(struct cache *cache, struct address_range addresses)
{
    /* The snapshot of the page before reaches into these. */
    uint64_t first = (addresses.start - MIN(addresses.start, INSTRUCTION_MAX_LENGTH)) / PAGE_BYTES;
    uint64_t last = (addresses.end - 1) / PAGE_BYTES;
    if (last - first < g_hash_table_size(cache->pages)) {
        for (uint64_t number = first; number <= last; number++)
            forget_page(cache, number);
        return;
    }
    g_autoptr(GList) numbers = g_hash_table_get_keys(cache->pages);
    for (GList *link = numbers; link; link = link->next)
        if (GPOINTER_TO_SIZE(link->data) - first <= last - first)
            forget_page(cache, GPOINTER_TO_SIZE(link->data));
}

static bool differs(const struct fragment *fragment, const struct page_bytes *now)
{
    for (const struct block *block = fragment->blocks;
         block < fragment->blocks + fragment->block_count; block++) {
        program_address start = MAX(block->address, now->address),
                        end = MIN(block->address + block->size, now->address + now->size);
        if (start < end &&
            memcmp(now->bytes + (start - now->address),
                   fragment->bytes + block->at + (start - block->address), end - start) != 0)
            return true;
    }
    return false;
}

static bool has_changed(struct cache *cache, const struct code_range *range,
                        program_address address)
{
    struct page *page = find_page(cache, address);
    const struct page_bytes *now = pages_read_afresh(cache, range, address);
    drop_snapshot(page);
    for (guint i = 0; i < page->fragments->len; i++) {
        const struct fragment *fragment = page->fragments->pdata[i];
        if (!fragment->retired && differs(fragment, now))
            return true;
    }
    return false;
}

/* Only a page that is not, or was not, the file's own can differ while the file stays the same. */
bool pages_forget_changed(struct cache *cache, const struct code_range *range)
{
    if (!range->stable)
        return false;
    size_t count = (range->addresses.end - range->addresses.start) / PAGE_BYTES;
    g_autofree bool *is_private = g_new0(bool, count + 1);
    memory_find_private_pages(cache->space->memory, range->addresses.start, count, is_private);
    bool is_file_same = !range->generated && !object_was_rewritten(range->known->object),
         any = false;
    for (size_t i = 0; i < count; i++) {
        const struct page *page = find_page(cache, range->addresses.start + i * PAGE_BYTES);
        if (page && page->was_read &&
            (!is_file_same || page->was_private || is_private[i] || is_private[i + 1]) &&
            has_changed(cache, range, range->addresses.start + i * PAGE_BYTES)) {
            forget_page(cache, range->addresses.start / PAGE_BYTES + i);
            any = true;
        }
    }
    return any;
}

bool pages_forget_all_changed(struct cache *cache)
{
    const GArray *code = cache->space->code;
    bool any = false;
    for (guint i = 0; i < code->len; i++)
        any |= pages_forget_changed(cache, &g_array_index(code, struct code_range, i));
    return any;
}
