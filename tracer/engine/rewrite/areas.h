/* Memory of ours in the program, which its forked children do not inherit unless it is made
 * heritable. An *area* is mapped in the tracer too. All are parts of one file in memory, which the
 * program holds no descriptor of. Several address spaces may have them, at the same addresses. */
#ifndef REWRITE_AREAS_H
#define REWRITE_AREAS_H

#include "free_room.h"

struct area {
    program_address address;
    size_t size;
    uint8_t *view;
    off_t offset; /* in the file */
    size_t prefix_size;
};

struct areas {
    int protection; /* in the program; all access, unless it is changed before the first area */
    int file;       /* -1 before the first area */
    off_t size;
    GHashTable *presences; /* by space: what it has mapped */
    GArray *views;         /* struct area */
    int failure;           /* the errno of what failed last */
};

void areas_init(struct areas *areas);
/* Frees the tracer's views of the areas, and leaves the program's mappings alone. */
void areas_clear(struct areas *areas);
/* Takes everything out of the program. No thread may be using it. */
void areas_unmap(struct areas *areas, struct thread *thread);
/* For a space that has ended. */
void areas_forget(struct areas *areas, const struct space *space);
/* How many areas other spaces have added that this one lacks. It can add none until it has them. */
size_t areas_missing(const struct areas *areas, const struct space *space);
/* Maps those. Any with a prefix must have it from the first area, where the room lies too. A
 * failure leaves none of them there. */
bool areas_map_missing(struct areas *areas, struct thread *thread, struct injection_room room);
/* Says whether children that the thread forks get all that its space has now. The room lies in
 * the first area. After a failure they may get any part. */
bool areas_set_heritable(struct areas *areas, struct thread *thread, bool is_heritable,
                         struct injection_room room);
/* Whether a child would get any. */
bool areas_are_heritable(const struct areas *areas, const struct space *space);
/* For the new child of such a space. False if it may lack some, and can then only unmap them. */
bool areas_inherit(struct areas *areas, const struct space *child, const struct space *parent);
/* The first of our mappings in the space that overlaps these addresses, or NULL. */
const struct address_range *areas_find(const struct areas *areas, const struct space *space,
                                       struct address_range addresses);

struct area_request {
    program_address hint;
    size_t size;
    const struct area *prefix;
    size_t prefix_size;
};

struct near_request {
    program_address code;
    size_t distance, size, alignment;
};

/* Maps a new area of whole pages, at `hint` if that is free. With `prefix`, the first
 * `prefix_size` bytes of that area are mapped once more just below it. */
bool areas_add(struct areas *areas, struct thread *thread, const struct area_request *request,
               struct area *area);
/* Maps an area about `distance` below `code`, and not in the address ranges of `avoided`. It is
 * within reach and aligned, unless another thread has taken the place first. */
bool areas_add_near(struct areas *areas, struct thread *thread, const GArray *avoided,
                    struct near_request request, struct area *area);
/* Whether a rel32 leads from all of the area to the object around `code`, and back. */
bool area_is_within_reach(const struct area *area, program_address code);
/* Maps exactly these pages, for code that the tracer writes with memory_write. */
bool areas_add_private_code(struct areas *areas, const struct space *space,
                            struct injection *injection, struct address_range pages);
/* The next part of an area that has ever been touched, from `from` on; empty if there is none. */
struct address_range areas_next_touched(const struct areas *areas, const struct area *area,
                                        size_t from);

/* A *range set* is an address tree of struct address_range that are disjoint, by their
 * last byte. */
void range_set_add(GTree *set, struct address_range range);
/* The first range that overlaps these addresses, or NULL. */
const struct address_range *range_set_find(GTree *set, struct address_range addresses);

#endif
