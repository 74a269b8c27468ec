#include "pages.h"
#include "links.h"

#include <string.h>

struct page {
    struct page_bytes *snapshot; /* of stable code only */
    GPtrArray *fragments;
};

static program_address page_of(program_address address)
{
    return address & -(uint64_t)PAGE_BYTES;
}

static struct page *require_page(struct cache *cache, program_address address)
{
    void *key = GSIZE_TO_POINTER(address / PAGE_BYTES);
    struct page *page = g_hash_table_lookup(cache->pages, key);
    if (!page) {
        page = g_new(struct page, 1);
        *page = (struct page){.fragments = g_ptr_array_new()};
        g_hash_table_insert(cache->pages, key, page);
    }
    return page;
}

void page_free(void *data)
{
    struct page *page = data;
    g_free(page->snapshot);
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

const struct page_bytes *pages_read(struct cache *cache, const struct code_range *range,
                                    program_address address)
{
    static struct page_bytes fresh;
    if (!range->stable) {
        read_page(cache->space, address, range->addresses.end, &fresh);
        return &fresh;
    }
    struct page *page = require_page(cache, address);
    if (!page->snapshot) {
        page->snapshot = g_new(struct page_bytes, 1);
        read_page(cache->space, address, range->addresses.end, page->snapshot);
    }
    return page->snapshot;
}

static void add_to_page(struct cache *cache, struct fragment *fragment, program_address address,
                        program_address *latest)
{
    if (page_of(address) != *latest)
        g_ptr_array_add(require_page(cache, address)->fragments, fragment);
    *latest = page_of(address);
}

void pages_add_fragment(struct cache *cache, struct fragment *fragment)
{
    program_address latest = UINT64_MAX;
    add_to_page(cache, fragment, fragment->entry.address & ~PAST_HOOK, &latest);
    for (size_t i = 0; i < fragment->block_count; i++) {
        const struct block *block = &fragment->blocks[i];
        if (block->size == 0)
            continue;
        add_to_page(cache, fragment, block->address, &latest);
        add_to_page(cache, fragment, block->address + block->size - 1, &latest);
    }
}

static void retire_page(struct cache *cache, const struct page *page)
{
    for (guint i = 0; i < page->fragments->len; i++)
        links_retire(cache, page->fragments->pdata[i]);
}

static void forget_page(struct cache *cache, uint64_t number)
{
    const struct page *page = g_hash_table_lookup(cache->pages, GSIZE_TO_POINTER(number));
    if (page)
        retire_page(cache, page);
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

static gboolean retire_if_changed(void *number, void *data, void *context)
{
    (void)number;
    struct cache *cache = context;
    const struct page *page = data;
    const struct page_bytes *then = page->snapshot;
    if (!then)
        return false;
    struct page_bytes now;
    read_page(cache->space, then->address, then->address + then->size, &now);
    bool changed = memcmp(now.bytes, then->bytes, now.size) != 0;
    if (changed)
        retire_page(cache, page);
    return changed;
}

bool pages_forget_changed(struct cache *cache)
{
    return g_hash_table_foreach_remove(cache->pages, retire_if_changed, cache) > 0;
}
