/* How a profile is kept in memory.
 *
 * Counts belong to blocks. What is known of each instruction of each block is kept in columns,
 * which are filled only when somebody asks, for the blocks that were added since the last time. */
#ifndef PROFILE_STORE_H
#define PROFILE_STORE_H

#include "tracer/profile.h"

struct block {
    object_address address;
    struct block_counts total; /* of all threads */
    struct extras *extras;     /* likewise, or NULL */
    const uint8_t *bytes;      /* right behind this structure */
    uint32_t object, size, index;
    uint32_t first;    /* its first instruction's place in the columns, once it has been decoded */
    uint32_t in_burst; /* where the burst has its sum, if it has one */
};

struct block_slot {
    uint32_t hash;
    uint32_t block; /* an index plus one, or 0 */
};

struct block_entry {
    const struct block *block;
    struct block_counts counts;
    struct extras extras;
};

struct stored_region {
    struct profile_region public;
    bool is_selected, is_optional;
};

struct stored_call {
    uint32_t site, target;              /* blocks */
    const struct stored_region *region; /* or NULL */
    struct call_counts counts;
};

struct stored_stack {
    uint32_t parent;
    uint32_t function;                  /* an index plus one, or 0 */
    const struct stored_region *region; /* or NULL */
    uint32_t index, depth;
    uint64_t instructions;
};

struct stored_object {
    struct profile_object public;
    struct object *live; /* NULL in a loaded profile */
};

struct stored_source {
    struct profile_source public;
    const struct profile_object *object; /* the first that was compiled from it; NULL if loaded */
};

struct stored_process {
    struct profile_process public;
    bool merged; /* began past the limits: its threads go to the profile's others */
    struct stored_thread *others; /* takes its threads that end past the limits */
};

struct stored_thread {
    struct profile_thread public;
    struct part *parts; /* the one outside regions, and then the others */
};

/* A part's counts are a log of entries, as docs/profile-format.md describes them. A block may have
 * several until the log is packed. */
struct part {
    struct stored_thread *thread;
    struct stored_region *region; /* or NULL */
    struct part *next;
    uint32_t index;
    GByteArray *log; /* NULL while it is empty */
    uint32_t last_block;
    uint32_t packed_size;
};

struct burst_sum {
    uint32_t block;
    uint32_t extras; /* an index plus one, or 0 */
    struct block_counts counts;
};

/* One part's latest counts, which are not in its log yet. */
struct burst {
    struct part *part; /* or NULL */
    GArray *sums, *extras;
    uint32_t count; /* of the sums that are in use */
};

struct place {
    uint32_t source; /* an index plus one, or 0 */
    uint32_t line;
};

/* One instruction of one block. */
struct instruction_position {
    object_address address;
    uint32_t object;
    uint32_t column; /* its place in the columns */
};

struct masked_instruction {
    const struct block *block;
    uint32_t column;
};

struct profile {
    GStringChunk *strings;
    GPtrArray *runs, *objects, *functions, *sources, *processes, *threads, *regions, *notes;
    GPtrArray *blocks, *calls, *stacks, *inlined_calls, *parts;
    GPtrArray *selected_regions; /* NULL for all, and what ran outside them */
    uint64_t excluded;           /* outside regions */
    GPtrArray *slabs;            /* hold the blocks, which are too many for an allocation each */
    uint8_t *slab_next;
    size_t slab_room;
    struct block_slot *block_slots;
    unsigned block_slot_bits;
    GHashTable *function_set, *note_set, *source_by_path, *call_set, *stack_set, *inlined_set;
    GHashTable *part_set; /* those in regions */
    /* Of the live objects' paths and inlined copies, by their pointers: saves hashing
     * their text. */
    GHashTable *counterparts;

    /* The columns, and how many blocks each covers. */
    GArray *forms, *function_indexes, *places;
    GArray *inlined_indexes; /* plus one, or 0 */
    uint32_t decoded_blocks, named_blocks, placed_blocks, inlined_blocks;
    bool has_stand_ins; /* among the forms */
    GArray *masked;     /* struct masked_instruction: those among the forms */
    bool charges_callers;

    struct burst burst;
    size_t ended_threads, ended_bytes;
    bool threads_full;
    struct stored_thread *others;
};

/* What the columns, once filled, have for an instruction. */

static inline const struct instruction_form *store_form(const struct profile *profile,
                                                        uint32_t column)
{
    return g_array_index(profile->forms, const struct instruction_form *, column);
}

static inline const struct profile_function *store_function(const struct profile *profile,
                                                            uint32_t column)
{
    return profile->functions->pdata[g_array_index(profile->function_indexes, uint32_t, column)];
}

static inline const struct profile_inlined *store_inlined(const struct profile *profile,
                                                          uint32_t column)
{
    uint32_t index = g_array_index(profile->inlined_indexes, uint32_t, column);
    return index ? profile->inlined_calls->pdata[index - 1] : NULL;
}

static inline struct source_place store_place(const struct profile *profile, uint32_t column)
{
    if (profile->charges_callers && store_inlined(profile, column))
        return store_inlined(profile, column)->outermost->site;
    struct place place = g_array_index(profile->places, struct place, column);
    return (struct source_place){place.source ? profile->sources->pdata[place.source - 1] : NULL,
                                 place.line};
}

/* NULL for NO_REGION. */
static inline struct stored_region *store_region(const struct profile *profile, uint32_t region)
{
    return region == NO_REGION ? NULL : profile->regions->pdata[region];
}

static inline bool store_selects(const struct profile *profile, const struct stored_region *region)
{
    return !profile->selected_regions || (region && region->is_selected);
}

/* profile.c */
const char *store_intern(struct profile *profile, const char *text);
struct profile_run *store_add_run(struct profile *profile, char *const *command);
struct stored_object *store_add_object(struct profile *profile, const char *path, const char *name,
                                       const char *build_id);
/* Memory that lasts as long as the profile. */
void *store_allocate(struct profile *profile, size_t wanted);

/* blocks.c */
struct block *store_find_block(struct profile *profile, const struct block *like);
/* It takes the place of an equal one in later searches. */
struct block *store_append_block(struct profile *profile, const struct block *like);

/* instructions.c: each store_fill function completes its column, and decodes first. */
void store_fill_forms(struct profile *profile);
void store_fill_functions(struct profile *profile);
uint32_t store_block_length(const struct profile *profile, const struct block *block);
bool form_is_stand_in(const struct instruction_form *form);
uint32_t store_add_function(struct profile *profile, const struct profile_function *like);
guint function_hash(const void *function);
gboolean function_equal(const void *one, const void *other);

/* places.c */
void store_fill_places(struct profile *profile);
void store_fill_inlined(struct profile *profile);
/* As store_place, without filling a column. */
struct source_place store_place_alone(struct profile *profile,
                                      struct instruction_position position);
struct stored_source *store_add_source(struct profile *profile, const char *path, bool *is_new);
/* Of `like`, only the name, which must be interned, the site and the outer call matter. */
const struct profile_inlined *store_add_inlined(struct profile *profile,
                                                const struct profile_inlined *like);
guint inlined_hash(const void *inlined);
gboolean inlined_equal(const void *one, const void *other);

/* calls.c */
/* Makes what profile_stacks returns of struct call_stack that lack their depths and totals, and of
 * which parents come first. */
GArray *stacks_in_order(GArray *unordered);
/* Of a stored_call or a stored_stack. */
guint call_key_hash(const void *key);
gboolean call_key_equal(const void *one, const void *other);
/* Returns the sum. */
const struct call_counts *store_add_calls(struct profile *profile, const struct stored_call *more);

/* extras.c */
void extras_add(struct extras *sum, const struct extras *more);
bool extras_are_zero(const struct extras *extras);
/* Makes one if there is none. */
struct spread *region_spread(struct profile_region *region);

/* sources.c */
void store_digest_sources(struct profile *profile);

/* counts.c */
void counts_add(struct block_counts *sum, const struct block_counts *more);
bool counts_are_zero(const struct block_counts *counts);
/* Completes the parts' logs. */
void store_end_burst(struct profile *profile);
/* Appends a struct block_entry to `entries` for each entry of the part's log. */
void part_read(const struct profile *profile, const struct part *part, GArray *entries);
/* Completes the log, and leaves one entry a block in it. */
void part_pack(struct profile *profile, struct part *part);
/* The log of `from` must be complete. */
void part_move_counts(struct profile *profile, struct part *from, struct part *to);
void part_clear(struct part *part);
void store_clear_totals(struct profile *profile);
/* Works out each block's total again, from the selected parts. */
void store_sum_parts(struct profile *profile);

/* threads.c */
guint part_hash(const void *part);
gboolean part_equal(const void *one, const void *other);

#endif
