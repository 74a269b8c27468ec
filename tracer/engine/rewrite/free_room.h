/* Finds room in the program's address space, where the program is unlikely to want it.
 *
 * `taken` is a GArray of struct address_range, in any order, and they may overlap. */
#ifndef REWRITE_FREE_ROOM_H
#define REWRITE_FREE_ROOM_H

#include "core/space.h"

/* How far the heap can grow before it meets a page of ours. From there malloc maps its memory. */
enum heap_room { HEAP_ROOM_LEAST = 1 << 22, HEAP_ROOM_USUAL = 1 << 29, HEAP_ROOM_ALL = INT32_MAX };

/* A new `taken`: the space's mappings, and room for its stack and its heap to grow. */
GArray *room_survey(const struct space *space);
/* Changes the heap's room in what room_survey has returned. It starts as HEAP_ROOM_USUAL. */
void room_leave_heap(GArray *taken, enum heap_room room);

/* Whether none of these addresses is taken, and a program could map them all. */
bool room_is_free(const GArray *taken, struct address_range addresses);
/* The page nearest to `wanted` at which `size` free bytes start that lie `within`, or 0. */
cache_address room_find(const GArray *taken, struct address_range within, uint64_t wanted,
                        size_t size);
/* An address for `size` bytes that need be near nothing, or 0 to let the kernel choose. `used` is
 * how many bytes went there before. */
uint64_t room_anywhere(const GArray *taken, size_t used, size_t size);

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    return a < b ? b - a : a - b;
}

static inline uint64_t address_before(uint64_t address, uint64_t distance)
{
    return address - MIN(address, distance);
}

#endif
