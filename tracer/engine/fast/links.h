/* How control gets from one fragment to the next: exits are linked to their targets, and landings
 * are chained behind the lookup table. Each change is one store, since threads are running. */
#ifndef FAST_LINKS_H
#define FAST_LINKS_H

#include "arenas.h"

/* A rel32 that is patched must not cross a multiple of this. */
enum { PATCH_WINDOW = 32, CELL_SIZE = 20 };

/* Makes a variant's lookup table usable. */
void links_prepare_lookup(struct cache *cache, enum variant variant);
/* Makes a new fragment the one for its entry, in place of any other. */
void links_publish(struct cache *cache, struct fragment *fragment);
/* Links a direct exit, unless it is linked already. */
void links_connect(struct cache *cache, uint32_t number, struct fragment *target);
/* A thread that is in the fragment finishes its pass; none enters again. */
void links_retire(struct cache *cache, struct fragment *fragment);

static inline struct entry exit_target(const struct exit *exit)
{
    return (struct entry){exit->target, exit->variant};
}

#endif
