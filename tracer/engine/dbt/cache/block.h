/* A basic block of a control-flow graph, with its edges and their counters. */
#ifndef DBT_CACHE_BLOCK_H
#define DBT_CACHE_BLOCK_H

#include "tracer/decode.h"

/* The edges of a block. */
enum way {
    WAY_THROUGH, /* its instructions */
    WAY_ONWARD,  /* a conditional branch that falls through, a call that returns, a right guess */
    WAY_TAKEN,   /* a conditional branch that is taken, or a wrong guess */
    WAY_IN,      /* its entry point */
    WAY_COUNT,
};

enum ending {
    ENDS_PLAINLY,
    ENDS_REPEATING, /* in a string instruction */
    ENDS_BRANCHING, /* in a conditional branch */
    ENDS_GUESSING,  /* in an indirect branch that is compared with its likely target */
};

enum { MOST_BLOCKS = UINT8_MAX, OUTSIDE = MOST_BLOCKS }; /* OUTSIDE stands in place of a block */
enum { NO_EDGE = UINT16_MAX, DERIVED = UINT16_MAX - 1 }; /* in place of a counter */

struct block {
    program_address address;
    uint32_t in_profile; /* its index there plus 1, once it has been collected */
    uint32_t start;      /* of its copy, in the arena */
    union {
        uint32_t return_check; /* in the arena, if it calls */
        uint16_t iterations;   /* the counter of its string instruction */
    };
    uint16_t origin;              /* index of its object and bias */
    uint16_t at;                  /* where its bytes are among the graph's */
    uint16_t counters[WAY_COUNT]; /* from the fragment's first */
    uint8_t size, instructions;   /* 0 in a stub, which runs none of the program's code */
    uint8_t onward, taken;        /* the blocks that follow; `onward` is a jump's target */
    uint8_t taken_share;          /* of its runs before this layout, in 255ths */
    uint8_t prepaid;              /* the instruction budget that must be charged before it */
    unsigned ending : 2;
    signed inlines : 2;  /* 1 if it ends in a call that is inlined, and -1 in the callee's return */
    bool calls : 1;      /* with its last instruction, unless the callee is inlined */
    bool is_clone : 1;   /* a graph's private copy, which has no entry point */
    bool continues : 1;  /* the superblock of the block before, so that nothing else may enter it */
    bool has_run : 1;    /* before this layout */
    bool flags_dead : 1; /* at its start */
    bool spills_rcx : 1, spills_r11 : 1; /* its copy starts with them saved, and unusable */
};

/* How often each of a block's edges was taken. */
struct traffic {
    uint64_t ways[WAY_COUNT];
};

static inline bool is_conditional(const struct block *block)
{
    return block->ending == ENDS_BRANCHING;
}

static inline bool forks(const struct block *block)
{
    return is_conditional(block) || block->ending == ENDS_GUESSING;
}

static inline uint8_t block_successor(const struct block *block, enum way way)
{
    return way == WAY_TAKEN ? block->taken : block->onward;
}

static inline uint16_t block_spilled(const struct block *block)
{
    return block->spills_rcx << GPR_RCX | block->spills_r11 << GPR_R11;
}

/* The vertices are each block's start, each fork, and all that is outside. */
enum { VERTEX_COUNT = 2 * OUTSIDE + 1, OUTER_VERTEX = 2 * OUTSIDE };

struct edge {
    uint16_t from, to;
};

static inline struct edge edge_of(const struct block *blocks, size_t index, enum way way)
{
    const struct block *block = &blocks[index];
    uint16_t start = (uint16_t)(2 * index), branch = start + 1, onward = 2 * block->onward;
    switch (way) {
    case WAY_THROUGH:
        return (struct edge){start, forks(block) ? branch : block->calls ? OUTER_VERTEX : onward};
    case WAY_ONWARD:
        return (struct edge){block->calls ? OUTER_VERTEX : branch, onward};
    case WAY_TAKEN:
        return (struct edge){branch, 2 * block->taken};
    default:
        return (struct edge){OUTER_VERTEX, start};
    }
}

#endif
