/* Slots: each running thread's own data. A dead thread's slot goes to the next new one. */
#ifndef FAST_SLOTS_H
#define FAST_SLOTS_H

#include "record_ring.h"

struct slot {
    struct area area; /* starts at the gs base */
    struct local *local;
    uint32_t huge_end;
    struct charge charge; /* of what its counters hold */
    struct lease lease;
    struct ring ring;
    uint64_t own_gs_base;    /* the program's */
    uint64_t regions_opened; /* by the tracer, when the thread last entered */
    bool has_returns[VARIANT_COUNT];
    bool interrupted; /* is on its way to a stop, and gets no answer */
};

/* The first slot lies in one area with the common data. */
void slots_add_first(struct cache *cache);
/* Gives the thread a slot unless it has one. */
bool slots_take(struct cache *cache, struct thread *thread);
/* Fills the tables of returns that a thread which starts in this variant can come to use. */
void slots_prepare_returns(struct cache *cache, struct slot *slot, enum variant start);
/* Collects the thread's counts and frees its slot, if it has one. */
void slots_give_back(struct cache *cache, struct thread *thread);

#endif
