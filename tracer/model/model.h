/* One of the things that are worked out from the stream. Each has its own state for
 * every thread. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "tracer/profile.h"
#include "tracer/stream.h"

/* The first member of each model's own structure. */
struct model {
    /* Returns the thread's state. `parent` is that of the thread that forked it, or NULL. */
    void *(*begin_thread)(struct model *model, const struct stream_thread *thread, void *parent);
    void (*run)(struct model *model, void *thread, struct stream_batch *batch);
    /* Any note but a thread's beginning and end. May be NULL. */
    void (*event)(struct model *model, void *thread, const struct stream_event *event);
    /* Gives the profile the thread's figures, and frees its state. May be NULL. */
    void (*end_thread)(struct model *model, void *thread);
    /* Gives the profile what is left, and frees the model. The stream's blocks are gone by then. */
    void (*finish)(struct model *model);
    /* Gives the profile the figures so far, for whoever reads it between runs. May be NULL. */
    void (*pause)(struct model *model);
};

struct model *cache_sim_new(struct profile *profile, const struct cache_geometry *caches,
                            bool sees_surroundings);
struct model *machine_sim_new(struct profile *profile, const struct machine_model *machine,
                              bool sees_surroundings);
struct model *call_graph_new(struct profile *profile);
struct model *per_call_new(struct profile *profile);
struct model *lanes_new(struct profile *profile);

/* The profile's block that holds just this instruction. */
uint32_t profile_block_of(struct profile *profile, const struct stream_block *block,
                          size_t instruction);

/* A model keeps what it has worked out for each block in an array of pointers by the block's index,
 * so that its inner loop need not touch the block itself. This makes room for a batch's. */
void **block_table_for(GPtrArray *table, const struct stream_batch *batch);

/* The steps of stream_next, for loops that leave the block alone. */

static inline bool is_block_record(const stream_word *record, const struct stream_batch *batch)
{
    return record < batch->end && *record >> STREAM_SIZE_BITS < batch->block_count;
}

static inline size_t record_block_index(const stream_word *record)
{
    return *record >> STREAM_SIZE_BITS;
}

static inline const stream_word *record_after(const stream_word *record)
{
    /* Another core has written the records. */
    __builtin_prefetch(record + STREAM_PREFETCH_WORDS);
    return record + 1 + (*record & STREAM_SIZE_MASK);
}

#endif
