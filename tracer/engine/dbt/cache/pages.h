/* The pages that code was copied from: their bytes, and which fragments depend on them. */
#ifndef DBT_CACHE_PAGES_H
#define DBT_CACHE_PAGES_H

#include "cache.h"

/* A page's code, with enough of the next one for its last instruction. */
struct page_bytes {
    program_address address;
    size_t size;
    uint8_t bytes[PAGE_BYTES + INSTRUCTION_MAX_LENGTH];
};

/* Whether the tracer hears of it before the byte at this address changes. */
bool pages_is_stable(const struct cache *cache, const struct code_range *range,
                     program_address address);
/* The page around `address` as it is now, which lasts until the next call. */
const struct page_bytes *pages_read_afresh(const struct cache *cache,
                                           const struct code_range *range, program_address address);
/* The same for an address that is stable, as far as the stable bytes go. */
const struct page_bytes *pages_read(struct cache *cache, const struct code_range *range,
                                    program_address address);
void pages_add_fragment(struct cache *cache, struct fragment *fragment);
/* A bit for each address of the entry's page at which a graph has a block, or NULL. */
const uint8_t *pages_block_starts(const struct cache *cache, struct entry entry);
/* The graph that has a block at the entry which others may enter, or NULL. */
struct fragment *pages_find_block(const struct cache *cache, struct entry entry, size_t *block);
/* A graph that has laid out a block at the entry from its counters, or NULL. */
struct fragment *pages_find_profiled(const struct cache *cache, struct entry entry, size_t *block);
/* For a graph that is about to be retired: others may copy its blocks again. */
void pages_release_blocks(struct cache *cache, const struct fragment *fragment);
/* The same for each of these fragments, which it also retires. */
void pages_retire(struct cache *cache, const GPtrArray *fragments);
/* Retires all that was copied from the pages that hold these addresses. */
void pages_forget(struct cache *cache, struct address_range addresses);
/* Retires what was copied from pages that have changed unseen. True if there were any. */
bool pages_forget_changed(struct cache *cache, const struct code_range *range);
bool pages_forget_all_changed(struct cache *cache);
void page_free(void *data);

static inline bool starts_block(const uint8_t *starts, program_address address)
{
    return starts && starts[address % PAGE_BYTES / CHAR_BIT] >> address % CHAR_BIT & 1;
}

#endif
