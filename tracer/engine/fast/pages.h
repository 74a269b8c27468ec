/* The pages that code was copied from: their bytes, and which fragments depend on them. */
#ifndef FAST_PAGES_H
#define FAST_PAGES_H

#include "cache.h"

/* A page's code, with enough of the next one for its last instruction. */
struct page_bytes {
    program_address address;
    size_t size;
    uint8_t bytes[PAGE_BYTES + INSTRUCTION_MAX_LENGTH];
};

/* The page around `address`. Unless the range is stable, it lasts only until the next call. */
const struct page_bytes *pages_read(struct cache *cache, const struct code_range *range,
                                    program_address address);
void pages_add_fragment(struct cache *cache, struct fragment *fragment);
/* Retires all that was copied from the pages that hold these addresses. */
void pages_forget(struct cache *cache, struct address_range addresses);
/* Does that for pages that have changed unseen. True if there were any. */
bool pages_forget_changed(struct cache *cache);
void page_free(void *data);

#endif
