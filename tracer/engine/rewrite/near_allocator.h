/* Allocates small pieces of code in the program: within a rel32 of some address, or exactly at one.
 * They lie in private pages, which the program never has writable. */
#ifndef REWRITE_NEAR_ALLOCATOR_H
#define REWRITE_NEAR_ALLOCATOR_H

#include "areas.h"
#include "tracer/assembler.h"

enum {
    SPRINGBOARD_BYTES = LONG_JUMP_SIZE,
    CODE_ALIGNMENT = 64,
    NEAR_ALLOCATOR_MOST_BYTES = 1 << 16
};

struct near_allocator {
    const struct space *space;
    struct areas *areas; /* own its pages */
    GArray *chunks;      /* struct address_range: what is left of each mapping of many pieces */
    GTree *claimed;      /* a range set of whole chunks, and of springboards outside them */

    /* Between near_allocator_begin and near_allocator_end. */
    GArray *taken; /* as in free_room.h */
    struct thread *worker;
    struct injection injection;
    bool injecting;
};

void near_allocator_init(struct near_allocator *allocator, struct areas *areas,
                         const struct space *space);
void near_allocator_clear(struct near_allocator *allocator);
void near_allocator_release(struct near_allocator *allocator, cache_address springboard);

/* The other functions are only for use between these two. `worker` makes the system calls. */
void near_allocator_begin(struct near_allocator *allocator, struct thread *worker);
void near_allocator_end(struct near_allocator *allocator);

/* Room for code within a rel32 of the object around `near`, aligned to CODE_ALIGNMENT; or 0. */
cache_address near_allocator_reserve(struct near_allocator *allocator, program_address near,
                                     size_t size);
/* Gives back what the code has not used of the latest reservation, which was for its buffer. */
void near_allocator_trim(struct near_allocator *allocator, const struct code *code);

/* Whether a springboard could go at exactly this address. */
bool near_allocator_can_claim(const struct near_allocator *allocator, cache_address springboard);
bool near_allocator_claim(struct near_allocator *allocator, cache_address springboard);

#endif
