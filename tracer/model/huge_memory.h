/* A large program's calls lead all over the call graph's memory, where TLB misses would take as
 * long as the cache misses. */
#ifndef MODEL_HUGE_MEMORY_H
#define MODEL_HUGE_MEMORY_H

#include "tracer/x86.h"

#include <stdlib.h>
#include <sys/mman.h>

/* As g_malloc, in huge pages if the system has any. The caller frees it with free. */
static inline void *huge_memory_new(size_t size)
{
    size = align_up(size, HUGE_PAGE_BYTES);
    void *memory = aligned_alloc(HUGE_PAGE_BYTES, size);
    if (!memory)
        g_error("failed to allocate %zu bytes", size);
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

#endif
