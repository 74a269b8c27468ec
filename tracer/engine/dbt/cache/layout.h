/* The memory that copied code reaches through gs, and shares with the tracer.
 *
 * Below a thread's gs base lies `struct common`, the same pages in every thread. Above it lies the
 * thread's own `struct shared_context`, and behind its counters the chunks of records, if there is
 * an observer. The program can scribble on it all, so nothing read there is trusted as an
 * index. */
#ifndef DBT_CACHE_LAYOUT_H
#define DBT_CACHE_LAYOUT_H

#include "scope/suspensions.h"

#include <stdatomic.h>

/* Code is copied once for each state that a thread's region can be in. */
enum variant {
    VARIANT_IDLE,  /* outside any region, and not counted: its counters only guide the layout */
    VARIANT_WHOLE, /* outside any region, and counted */
    VARIANT_CALL,
    VARIANT_RANGE,
    VARIANT_MARKS,
    VARIANT_EXCLUDED, /* is added to each of those, its *outer* variant, inside an excluded call */
    VARIANT_COUNT = 2 * VARIANT_EXCLUDED,
};

static inline enum variant variant_outer(enum variant variant)
{
    return variant % VARIANT_EXCLUDED;
}

static inline bool variant_is_excluded(enum variant variant)
{
    return variant >= VARIANT_EXCLUDED;
}

/* Whether it ends when the thread leaves a frame. */
static inline bool variant_has_frame(enum variant variant)
{
    return variant == VARIANT_CALL || variant_is_excluded(variant);
}

/* As in struct open_region. */
struct call_frame {
    uint64_t entry_rsp, left_at, goroutine, depth;
};

/* Addresses without code, and without anything of ours. The copy only needs to add to these. */
struct gap {
    uint64_t negated_start, inverted_end;
};

enum { MOST_GAPS = 32 };
enum { LOOKUP_ENTRIES = 1 << 16, COUNTERS_PER_SCALE = 7 << 18, MOST_SCALE = 6 };
enum { GRANULE_COUNTERS = 64 };
enum { RETURN_ENTRIES = 1 << 13, ASKER_FLAGS = 1 << 10 };
enum { RECORD_CHUNKS = 2, RECORD_CHUNK_BYTES = HUGE_PAGE_BYTES, RECORD_GRANULE_BITS = 16 };

struct common {
    /* Where an indirect branch goes first, by the low 16 bits of its target. */
    _Alignas(HUGE_PAGE_BYTES) _Atomic uint64_t lookup[VARIANT_COUNT][LOOKUP_ENTRIES];
    /* Where it goes next if too many targets share those bits, as page-aligned ones do. */
    _Atomic uint64_t overflow[VARIANT_COUNT][LOOKUP_ENTRIES];
    _Alignas(PAGE_BYTES) uint8_t moving_routine[1 << 16]; /* maps the rest into another process */
    /* An enum syscall_watch, by the low 16 bits of their number. */
    _Alignas(PAGE_BYTES) uint8_t watched_syscalls[1 << 16];
    uint32_t watches_all_syscalls;
    uint32_t spins; /* before a waiting thread sleeps; 0 if it never may */
    /* Of suspensions.h: where a switch has to go for the tracer to hear of it. */
    uint64_t highest_suspended_frame;
    bool suspended_goroutines[GOROUTINE_BUCKETS];
    _Alignas(64) _Atomic uint32_t bell; /* some thread has asked */
    _Atomic uint32_t tracer_asleep;
    _Atomic uint32_t alarm;              /* the futex of the relay, which wakes the tracer */
    _Atomic cache_address futex_to_wake; /* `bell` or `alarm` */
    _Atomic bool askers[ASKER_FLAGS];    /* who has rung: shared_context.asker */
};

struct shared_context {
    _Alignas(
        HUGE_PAGE_BYTES) uint64_t spills[GPR_COUNT]; /* registers that copied code has spilled */
    uint32_t last_indirect;         /* the exit that stands for the latest indirect branch */
    program_address return_address; /* of the latest indirect call */

    struct call_frame frames[2]; /* of the region's call, and of the excluded one */
    uint64_t rsp_before;         /* the latest instruction that loaded it */
    uint64_t lease;              /* how many more regions the thread may open by itself */
    uint64_t bank; /* how far the open region's counters lie from the gs base: runtime/banks.h */
    uint32_t region;
    int64_t budget;
    uint32_t stops_at_pause; /* since that ends its turn */
    uint64_t goal_rsp;       /* below it, the thread passes the addresses of a debugger's goal */

    _Atomic uint32_t call_dated; /* the tracer has noted the time since the latest system call */

    /* For an observer, as emit_records.c explains. */
    _Atomic uint32_t record_base;
    uint32_t record_used;
    uint64_t fs_base;
    uint32_t has_siblings;   /* other threads, whose switches of stacks must be put in order */
    bool full_granules[256]; /* where a base means that its chunk is full */

    /* Where the thread's mapping calls need not ask: runtime/watched_syscalls.h. */
    uint32_t gap_bytes;
    struct gap gaps[MOST_GAPS];

    /* The mailbox. */
    _Alignas(64) _Atomic uint32_t waiting;
    _Atomic uint32_t asleep;
    uint32_t request;     /* the exit that the thread has taken */
    cache_address answer; /* where it goes on */
    cache_address waiting_address;
    uint32_t asker;                /* which of the common `askers` is its own */
    uint64_t registers[GPR_COUNT]; /* those that the waiting routine saves */

    /* Where the copy of the latest call returns to, by the low bits of its return address. */
    _Alignas(PAGE_BYTES) cache_address returns[VARIANT_COUNT][RETURN_ENTRIES];

    _Alignas(PAGE_BYTES) uint32_t
        changed_granules[MOST_SCALE * COUNTERS_PER_SCALE / GRANULE_COUNTERS];
    _Alignas(PAGE_BYTES) uint64_t counters[]; /* as many as the cache's scale says */
};

/* Offsets from the gs base. */
#define CONTEXT(member) ((int32_t)offsetof(struct shared_context, member))
#define COMMON(member) ((int32_t)offsetof(struct common, member) - (int32_t)sizeof(struct common))
#define FRAME(variant, member)                                                                     \
    (CONTEXT(frames[0].member) + variant_is_excluded(variant) * (int32_t)sizeof(struct call_frame))
#define CONTEXT_AT(array, index) (CONTEXT(array) + (int32_t)((index) * sizeof(uint64_t)))

#endif
