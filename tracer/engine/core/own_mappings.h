/* Maps memory of optally's own into the program. A forked child inherits none of it, unless
 * rewrite/areas.h allows that.
 *
 * Those that map return the address, or minus an error number with nothing left behind. */
#ifndef CORE_OWN_MAPPINGS_H
#define CORE_OWN_MAPPINGS_H

#include "space.h"

/* Private memory at exactly this address, which must be free; or anywhere if it is 0. */
int64_t own_mapping_add(struct injection *injection, program_address address, size_t size,
                        int protection);
/* A new file in memory, at `hint` if that is free, and left out of core dumps. The program keeps no
 * descriptor of it. `*file` becomes ours; the file is empty until the caller gives it a size. */
int64_t own_mapping_share(struct injection *injection, program_address hint, size_t size,
                          int protection, int *file);
/* Whether our descriptor's link in /proc means the same file to this thread. */
bool own_mapping_is_reachable(pid_t tid, int file);
struct own_mapping {
    struct address_range addresses;
    off_t offset; /* in the file */
};

/* Maps these parts of such a file into another process, for which that is so. The room lies in the
 * first. False if any place is taken, and then nothing is left. */
bool own_mappings_share_again(struct injection *injection, const struct own_mapping *mappings,
                              size_t count, int protection, int file, struct injection_room room);
void own_mapping_remove(struct injection *injection, struct address_range addresses);

#endif
