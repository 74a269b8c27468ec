/* The memory that timing maps into one address space. A forked child inherits none of it. */
#ifndef TIMING_TERRITORY_H
#define TIMING_TERRITORY_H

#include "../space.h"

enum { LANDING_BYTES = 14 };

/* How far the heap can grow before it meets a page of ours. From there on malloc maps its memory.
 */
enum heap_room { HEAP_ROOM_LEAST = 1 << 22, HEAP_ROOM_USUAL = 1 << 29, HEAP_ROOM_ALL = INT32_MAX };

struct territory;

struct territory *territory_new(struct space *space);
/* Frees optally's side only. */
void territory_free(struct territory *territory);
/* Unmaps everything. No thread may be running. */
void territory_withdraw(struct territory *territory, struct thread *worker);
bool territory_overlaps(const struct territory *territory, struct address_range addresses);

/* The next five are only for use between these two, with the space halted. `worker` makes the
 * system calls. */
void territory_begin(struct territory *territory, struct thread *worker);
void territory_end(struct territory *territory);

/* Room for code within a rel32 of the object around `near`, at a multiple of 64; or 0. */
program_address territory_reserve(struct territory *territory, program_address near, size_t size);
/* Whether LANDING_BYTES of code could go at exactly this address. */
bool territory_can_land(const struct territory *territory, program_address address);
void territory_leave_heap(struct territory *territory, enum heap_room room);
bool territory_claim_landing(struct territory *territory, program_address address);
/* Returns optally's view of memory that the program has at `*address`, to munmap; or NULL. */
void *territory_share(struct territory *territory, size_t size, program_address *address);

void territory_release_landing(struct territory *territory, program_address address);

#endif
