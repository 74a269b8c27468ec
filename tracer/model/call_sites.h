/* The parts of the call graph that all threads share: the code by function, and the edges. */
#ifndef MODEL_CALL_SITES_H
#define MODEL_CALL_SITES_H

#include "model.h"
#include "stack_tree.h"

#include <obstack.h>

/* What can recurse: a function, or the PLT stubs of one name, since a stub may lie in two parts. */
struct routine {
    uint32_t innermost; /* its last frame in the present thread, or 0 */
    bool is_stub;       /* it only passes calls on: a PLT entry, or the lazy binder behind it */
    bool is_plt_head;
    bool was_left; /* a call of it has been left without its return */
};

enum piece_end {
    END_PLAIN,
    END_CALL,
    END_RETURN,
    END_INDIRECT_JUMP,
};

struct instruction_place {
    const struct stream_block *block;
    size_t number;
};

struct piece_ends {
    struct instruction_place first, last;
};

/* Instructions of a record that are of one function, up to a call, return or indirect jump. It
 * fills one line of the host's cache. */
struct piece {
    _Alignas(64) const struct profile_function *function; /* NULL until its block has run */
    uint16_t count;
    uint8_t rsp_word; /* this and rsp_offset are the block's stream_value */
    uint8_t end : 2;
    bool is_entry : 1;            /* it starts where its function does */
    bool ends_in_closed_call : 1; /* as call_sites_closing_return defines it */
    int32_t rsp_offset;
    /* Blocks are cut and joined in many ways. One piece stands for all that end with the same
     * instruction, and one for all that start with it. Each is NULL until it is needed. */
    struct piece *as_site, *as_target;
    struct piece *next;  /* of the same record, or NULL */
    struct edge *latest; /* of those from here */
    struct routine *routine;
    struct piece_ends *ends;
};

static inline program_address rsp_at_end(const struct piece *piece, const stream_word *record)
{
    return record[piece->rsp_word] + piece->rsp_offset;
}

/* From the last instruction of `site` to the first of `target`. */
struct edge {
    struct piece *site, *target;
    struct call_counts counts; /* the present thread's, not yet in the profile */
    bool listed;
    /* Within a function, as in a retpoline, a call is only a way to push an address. */
    bool is_call;
};

enum { RECENT_EDGE_BITS = 12, PIECES_PER_CHUNK = 1 << 12 };

struct call_sites {
    struct profile *profile;
    /* Each kind lies close together, since following a call is mostly cache misses. */
    struct obstack piece_memory, ends_memory, routine_memory, edge_memory;
    GPtrArray *chunks;           /* of each block's first piece, by its index */
    struct piece *nowhere;       /* the site of what has no caller */
    GHashTable *routines;        /* by their function, or a stub's interned name */
    GHashTable *sites, *targets; /* the pieces that stand for others */
    GHashTable *edges;
    struct edge *recent[1 << RECENT_EDGE_BITS]; /* saves a site with many targets the lookup */
    GPtrArray *listed;                          /* the edges that may have counts */
};

void call_sites_init(struct call_sites *sites, struct profile *profile);
void call_sites_clear(struct call_sites *sites);

/* Finds the first pieces of a batch's records. A local one stays in registers. */
struct piece_reader {
    struct stream_batch batch;
    struct piece *const *chunks;
    const stream_word *ahead; /* the first record whose piece the host has not been asked for */
};

struct piece_reader call_sites_reader(struct call_sites *sites, const struct stream_batch *batch);
/* Fills in the first piece of a block, and adds the others. */
void call_sites_add_block(struct call_sites *sites, const struct stream_block *block,
                          struct piece *first);

static inline struct piece *piece_of_record(const struct piece_reader *reader,
                                            const stream_word *record)
{
    size_t index = record_block_index(record);
    return reader->chunks[index / PIECES_PER_CHUNK] + index % PIECES_PER_CHUNK;
}

/* Unless it is inlined early, gcc takes it for a function without effect. */
__attribute__((always_inline)) static inline void prefetch_piece(struct piece_reader *reader)
{
    if (!is_block_record(reader->ahead, &reader->batch))
        return;
    __builtin_prefetch(piece_of_record(reader, reader->ahead));
    reader->ahead += 1 + (*reader->ahead & STREAM_SIZE_MASK);
}

/* For each record in turn. NULL at the batch's end. */
__attribute__((always_inline)) static inline struct piece *
read_first_piece(struct call_sites *sites, struct piece_reader *reader, const stream_word *record)
{
    if (!is_block_record(record, &reader->batch))
        return NULL;
    prefetch_piece(reader);
    struct piece *piece = piece_of_record(reader, record);
    if (G_UNLIKELY(!piece->function))
        call_sites_add_block(sites, reader->batch.blocks[record_block_index(record)], piece);
    return piece;
}

/* The piece whose return ends the call that this one makes, or NULL unless the call is *closed*:
 * it lies within the record, and is well nested whatever rsp it starts with. */
struct piece *call_sites_closing_return(const struct piece *site);

/* Return the piece's as_site and as_target. */
struct piece *call_sites_site(struct call_sites *sites, struct piece *piece);
struct piece *call_sites_target(struct call_sites *sites, struct piece *piece);
/* Finds or makes the edge, lists it, and makes it the site's latest. */
struct edge *call_sites_edge(struct call_sites *sites, struct piece *site, struct piece *target);
/* An edge must be listed before it is counted on. */
void call_sites_list(struct call_sites *sites, struct edge *edge);
/* Moves the counts so far to the profile, and leaves no edge listed. */
void call_sites_hand_over(struct call_sites *sites, uint32_t part);

#endif
