/* The state of adding one saved profile to a profile. Nothing in the file is trusted: a function
 * that returns false has found its part damaged. */
#ifndef PROFILE_LOADER_H
#define PROFILE_LOADER_H

#include "column.h"
#include "document.h"
#include "members.h"
#include "store.h"

struct loader {
    struct profile *profile;
    const char *path;
    /* What the file's indexes stand for in the profile. */
    GPtrArray *objects, *sources, *functions, *blocks, *regions;
    GPtrArray *inlined_calls;                /* likewise; NULL if the file has no such member */
    GHashTable *object_set, *region_by_name; /* all that the profile has */
    GPtrArray *buffers;                      /* decoded columns */
    uint32_t process;                        /* whose threads are being read */
    uint32_t thread;                         /* whose parts are */
    bool has_parts;                          /* the file says which region each count belongs to */
    /* For one that does not: how many regions have counts, and the last of those. */
    uint32_t regions_with_counts, last_with_counts;
    uint64_t instructions;
    bool lacks_decoder; /* a block failed because the decoder does not know all of it */
};

/* A reader of a base64 string, already overrun if `text` is none. */
struct column_reader loader_column(struct loader *loader, const json_t *text);
struct column_reader column_named(struct loader *loader, const json_t *columns, const char *name);
/* Whether the reader has taken exactly what there was. */
bool column_is_spent(const struct column_reader *reader);

/* Adds the member to `sum`, which must stay within `most`. */
bool add_number(const json_t *item, const char *member, uint64_t most, uint64_t *sum);

/* Turns the file's index of a region, plus one, into the profile's. For 0 that is NO_REGION, or the
 * only region with counts in a file without parts. False if there is no such region. */
bool loader_region(const struct loader *loader, uint64_t number, uint32_t *region);

/* load_extras.c. What is NULL was not collected. */
bool load_collection(const json_t *run, struct collection *collected);
bool load_spread(struct loader *loader, const json_t *item, struct profile_region *region);
bool load_calls(struct loader *loader, const json_t *columns);
bool load_stacks(struct loader *loader, const json_t *columns);

/* load_blocks.c */
bool load_inlined(struct loader *loader, const json_t *columns);
bool load_blocks(struct loader *loader, const json_t *columns);
/* Into the latest run. */
bool load_pinning(struct profile *profile, const json_t *item);

#endif
