/* How control gets from one fragment to the next: exits are linked to their targets, and target
 * stubs are chained behind the lookup table. Each change is one store, since threads
 * are running. */
#ifndef DBT_CACHE_LINKS_H
#define DBT_CACHE_LINKS_H

#include "arenas.h"

/* A rel32 that is patched must not cross a multiple of this. */
enum { PATCH_WINDOW = 32 };

/* Makes a variant's lookup table usable. */
void links_prepare_lookup(struct cache *cache, enum variant variant);
/* The indirect-branch lookup of r11, with LOOKUP_REGISTERS spilled. */
void put_lookup(struct code *code, enum variant variant);
/* The same as a real call, with its return address in the context. */
void put_calling_lookup(struct code *code, enum variant variant);
/* What that call runs first. It must lie right before all that the lookup table can lead to. */
void put_call_prefix(struct code *code);
/* Behind a paired return: puts r11 where the `ret` has left an address of the copy. */
void put_stack_cleaning(struct code *code);
/* The exit stub that takes a return which has gone to the wrong call to the lookup table. */
cache_address links_stray_return(struct cache *cache, struct arena *arena, enum variant variant);
/* Links a new fragment's exits, and makes its entry points the ones for their entries. */
void links_publish(struct cache *cache, struct fragment *fragment);
/* Lets the lookup table lead to a published entry point that has just got a target stub. */
void links_chain(struct cache *cache, struct entry_point *entry_point);
void links_unchain(struct cache *cache, struct entry_point *entry_point);
/* Links a direct exit, unless it is linked already. It leads to the tracer if `target` is NULL, or
 * cannot be entered in the exit's way. */
void links_connect(struct cache *cache, uint32_t number, struct entry_point *target);
/* Unlinks a fragment: a thread that is in it finishes its execution, and none enters again. */
void links_retire(struct cache *cache, struct fragment *fragment);

static inline struct entry exit_target(const struct exit *exit)
{
    return (struct entry){exit->target, exit->variant};
}

#endif
