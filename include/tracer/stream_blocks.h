/* The blocks of the stream, and the layout of their records: which values an engine must capture
 * while a block runs, and where they go. */
#ifndef TRACER_STREAM_BLOCKS_H
#define TRACER_STREAM_BLOCKS_H

#include "tracer/accesses.h"
#include "tracer/go_runtime.h"
#include "tracer/stream.h"

enum { RECORD_MAX_WORDS = 1 + STREAM_SIZE_MASK, IRREGULAR_MAX_WORDS = 16 };

enum capture_kind {
    CAPTURE_REGISTERS,
    /* The word at the formula, which is rsp or fs plus a constant, or one that it points to. */
    CAPTURE_MEMORY,
    /* The time-stamp counter, as two words with its halves; 0 in a process of one thread. */
    CAPTURE_TIME,
};

struct capture {
    enum capture_kind kind;
    /* If its file is FILE_NONE, the formula's value is captured, which fills one word. */
    struct lane_register lanes;
    struct address_formula formula;
    /* CAPTURE_MEMORY: the offset of each further word from the pointer before it. */
    uint8_t members[2], member_count;
    uint8_t instruction; /* before which it is taken; instruction_count for after the last */
    uint8_t word;
    bool consumed; /* an attempt that is interrupted uses up a part of it */
};

/* Where an irregular block's record has what stream_spans needs. */
struct irregular_layout {
    const struct memory_use *use;
    struct stream_value addresses[2];
    struct stream_value selector; /* or the count of a repeated instruction */
    struct stream_value count_after, address_after;
    uint8_t mask_word, indexes_word;
};

/* The header of a block that may switch stacks has this bit, so that an observer stops there as at
 * a note. The engine takes it away, and tells of the switch. */
#define RECORDED_SWITCH ((stream_word)1 << 62)

/* Where the record of such a block has what its stream_event needs; 0 for what it has not. */
struct switch_layout {
    enum stream_event_kind kind;
    uint8_t time, goroutine, stack_high, rsp_before, rsp;
};

/* A block's first instructions have the same layout as they would have in a block of their own. */
struct planned_block {
    struct stream_block block;
    stream_word header;
    uint8_t capture_count;
    const struct capture *captures;           /* in the order of their instructions */
    const struct irregular_layout *irregular; /* or NULL */
    struct switch_layout switching;
};

/* Where an object's Go runtime switches goroutines. */
struct go_sites {
    struct go_runtime runtime;
    int32_t tls_offset;
};

struct block_table {
    const struct observer *observer;
    GPtrArray *blocks; /* struct planned_block, by index */
    GHashTable *known; /* those that are not joined */
    GHashTable *joins;
    GHashTable *go_sites; /* struct go_sites or NULL, by the profile's index; the engine fills it */
};

void block_table_init(struct block_table *table, const struct observer *observer);
void block_table_clear(struct block_table *table);

/* The block of as many of these straight-line instructions as one can hold, which is at least one.
 * Bytes that cannot be decoded are one instruction. `origin` says where the code is, and has it. */
const struct planned_block *block_table_plan(struct block_table *table,
                                             const struct stream_block *origin, size_t size);
/* The block of another's first `count` instructions. */
const struct planned_block *block_table_shorten(struct block_table *table,
                                                const struct stream_block *block, size_t count);
/* Whether it may share a record with other blocks. */
bool block_can_be_joined(const struct planned_block *plan);
bool block_table_can_join(const struct planned_block *before, const struct planned_block *plan);
/* The same block as `plan`, for a record that also stands for the one before. */
const struct planned_block *block_table_join(struct block_table *table,
                                             const struct planned_block *before,
                                             const struct planned_block *plan);

/* How much further its values lie than its captures say, behind those of the joined blocks. */
static inline size_t joined_words(const struct planned_block *plan)
{
    return plan->block.joined ? plan->block.joined->value_words : 0;
}

static inline size_t record_words(stream_word header)
{
    return 1 + (header & STREAM_SIZE_MASK);
}

/* The room that a record has for a register: all of its smallest form that covers the lanes. */
static inline size_t lane_register_words(struct lane_register lanes)
{
    if (lanes.file != FILE_VECTOR)
        return 1;
    return lanes.number >= 16 ? 8 : MAX(lanes.bytes / sizeof(stream_word), 2);
}

#endif
