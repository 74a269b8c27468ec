/* A fragment: the copy of a graph (ir/graph.h), with what it takes to get from the copy back to the
 * program's state and counts. A thread that enters one makes an *execution* through it, which runs
 * no block twice.
 *
 * A *stub* is a fragment of one empty block: it stands at a hook, hands an instruction to the
 * stepper, or is a side entry. */
#ifndef DBT_CACHE_FRAGMENT_H
#define DBT_CACHE_FRAGMENT_H

#include "block.h"
#include "layout.h"
#include "translation_entries.h"

#define USER_ADDRESS_LIMIT (UINT64_C(1) << 47)
/* Set in an entry's address when the hook there has had its turn. */
#define PAST_HOOK (UINT64_C(1) << 62)

struct entry {
    uint64_t address;
    enum variant variant;
};

/* Between fragments r11 stays spilled: compiled code uses it least, and each call and return needs
 * it. An indirect branch spills rcx too. */
enum { LINK_REGISTERS = 1 << GPR_R11, LOOKUP_REGISTERS = LINK_REGISTERS | 1 << GPR_RCX };

/* How a thread comes to an entry point. */
enum entry_kind {
    ENTRY_BY_JUMP,   /* with LINK_REGISTERS spilled */
    ENTRY_BY_LOOP,   /* with nothing spilled, in a loop that uses r11 */
    ENTRY_BY_CALL,   /* as by a jump, and r11 belongs on top of the stack */
    ENTRY_BY_LOOKUP, /* at a target stub, with LOOKUP_REGISTERS spilled and the target in r11 */
    ENTRY_KINDS,
};

enum exit_kind {
    EXIT_DIRECT,       /* to `target`; the only kind that is linked */
    EXIT_MISS,         /* the lookup has not found r11 */
    EXIT_SYSCALL,      /* goes on behind its jump if the call does not matter */
    EXIT_TO_TRACER,    /* for a hook, or a switch of stacks */
    EXIT_TO_STEPPER,   /* for one instruction */
    EXIT_STALE,        /* the program's bytes have changed */
    EXIT_RECORDS_FULL, /* goes on behind its jump, with an empty chunk */
    EXIT_REGION,   /* goes on behind its jump, with the hook's region and its bank in the context */
    EXIT_INDIRECT, /* never taken: the state before a branch that moves rsp by `target` */
};

struct exit {
    uint64_t target;
    struct fragment *fragment;
    struct translation_entry state;
    uint32_t site, exit_stub; /* in the arena: its rel32, and the code that asks the tracer; or 0 */
    uint32_t next_incoming;
    uint8_t kind, variant, entry_kind;
    bool linked;
};

enum { NO_EXIT = UINT32_MAX };

/* Where threads come into the cache for one entry. Its offsets are in its fragment's arena. */
struct entry_point {
    struct entry entry;
    struct fragment *fragment;
    struct entry_point *next;     /* with a target stub in the same chain */
    uint32_t starts[ENTRY_KINDS]; /* 0 for a kind that it has no code for yet */
    uint32_t body;                /* where they all lead */
    uint32_t chain;   /* the word that holds where its target stub sends other addresses */
    uint16_t spilled; /* at its body */
    bool is_chained;
    bool overflows;    /* its chain is one of the second table */
    uint32_t incoming; /* the first of the exits that are linked to it */
};

/* Where an execution writes a block of the stream, as emit_records.c explains. */
struct placed_record {
    const struct planned_block *plan;
    uint16_t word;     /* of its header; that of the record before if they are joined */
    uint16_t at;       /* of its first instruction among the fragment's bytes */
    uint32_t captured; /* in the copy: from here on, that instruction's values are in the record */
};

struct fragment {
    struct entry entry; /* of its first block */
    struct arena *arena;
    uint32_t start, size; /* of the copy, in the arena */
    uint32_t metadata_bytes;
    uint16_t translation_count, exit_count, counter_count, record_count;
    uint8_t block_count, entry_point_count;
    uint8_t layouts;    /* how often this code has been laid out from counters */
    uint8_t host_block; /* of a side entry: where it leads */
    bool is_odd : 1;    /* it only hands an instruction to the stepper */
    bool is_hot : 1;    /* laid out from counters */
    bool can_be_hot : 1;
    bool has_grown : 1;  /* a graph that has had its chance to take in clones */
    bool can_change : 1; /* it checks the program's bytes */
    bool retired : 1;    /* nothing leads to it any more */
    bool is_dumped : 1;
    bool was_collected : 1;
    bool is_banked : 1;    /* its counters are those of the open region's bank */
    bool opens_region : 1; /* its one counter counts calls */
    uint32_t first_exit, first_counter;
    float promised_cost;                 /* of a hot graph: counters incremented per instruction */
    struct fragment *host;               /* of a side entry (runtime/side_entries.h) */
    struct fragment *side_entry;         /* a graph's first, or a side entry's next */
    const struct derivation *derivation; /* derive.c's, or NULL */
    struct entry_point *entry_points;
    struct block *blocks;
    struct placed_record *records; /* in the order of their bytes */
    const uint8_t *translations;   /* packed */
    uint8_t *bytes;
};

/* The block that holds this place among the fragment's bytes. */
static inline const struct block *fragment_block_at(const struct fragment *fragment, size_t at)
{
    const struct block *block = fragment->blocks + fragment->block_count - 1;
    while (block->at > at)
        block--;
    return block;
}

/* The graph that a side entry leads into; any other fragment itself. */
static inline struct fragment *fragment_host(struct fragment *fragment)
{
    return fragment->host ? fragment->host : fragment;
}

/* derive.c. Fills in an entry for each block from a thread's `counters`, which are those of all
 * fragments. `stopped` is the block at whose start one execution has ended, or OUTSIDE. While the
 * thread runs, the results can be off by a little. */
void fragment_derive(const struct fragment *graph, const uint64_t *counters, size_t stopped,
                     struct traffic *traffic);
/* Makes fragment_derive quicker, for a graph that needs it again and again. */
struct cache;
void fragment_keep_derivation(struct cache *cache, struct fragment *graph);
/* Says, for each of the fragment's counters among those of all, how many instructions one increment
 * stands for. That may be negative. The fragment must have a counter. */
void fragment_weigh(const struct fragment *fragment, int16_t *weights);

#endif
