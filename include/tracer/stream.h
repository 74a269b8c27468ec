/* What the threads run, in order, for an observer: the trace, the cache model, the call graph.
 *
 * A thread's stream is a sequence of records, one for each run of a straight-line block, with notes
 * in between. Only instructions that completed are in it, each once and with all of its accesses,
 * so it agrees with the counts. The engines cut the same instructions into different blocks, and a
 * signal can cut one short: an observer's results must not depend on where blocks end.
 *
 * Each thread's stream is in order. Those of different threads are interleaved in batches, but the
 * notes of switches between stacks come in the order in which a process made them. */
#ifndef TRACER_STREAM_H
#define TRACER_STREAM_H

#include "tracer/client_requests.h"
#include "tracer/decode.h"
#include "tracer/symbols.h"

enum {
    SWITCH_DISTANCE = 1024, /* a load that moves rsp by less stays on its stack */
    /* How far below the place where it was left a stack may go on. */
    RESUMPTION_SLACK = 128,
};

/* A record is a header word and then the values that only the run can tell. */
typedef uint64_t stream_word;

enum { STREAM_SIZE_BITS = 8, STREAM_SIZE_MASK = (1 << STREAM_SIZE_BITS) - 1 };
enum { STREAM_PREFETCH_WORDS = 256 };
enum { STREAM_MOST_JOINED_INSTRUCTIONS = UINT8_MAX, STREAM_MOST_JOINED_ACCESSES = 1024 };

/* One of a record's words plus a constant. What is known beforehand is relative to the header. */
struct stream_value {
    uint64_t offset;
    uint32_t word;
};

static inline uint64_t stream_value(struct stream_value value, const stream_word *record)
{
    return record[value.word] + value.offset;
}

struct stream_access {
    struct stream_value address;
    uint16_t size;
    uint8_t instruction; /* its position in the block */
    bool writes;         /* read-modify-write is a read and then a write */
};

struct stream_instruction {
    const struct instruction_form *form; /* NULL if it ran but cannot be decoded */
    uint16_t offset;                     /* of its bytes in the block */
    uint8_t length;
    uint8_t mask_word; /* of the record, with wants_masks, if it has FLOPs under a mask; else 0 */
};

/* Whether a block that ends so has an `rsp`. */
static inline bool shows_stack(enum flow flow)
{
    return is_call(flow) || flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP;
}

/* Instructions that lie one after another, of which only the last may branch. Where it went is the
 * address of the thread's next block, or the `rip` of a note that comes first. A block lives as
 * long as the engine, and is shared by the threads and processes that have this code there. */
struct stream_block {
    void *data;     /* the observer's; NULL until it sets it */
    uint32_t index; /* dense, from 0 */
    uint16_t size;
    uint8_t instruction_count, access_count;
    program_address address;
    enum flow flow; /* of the last instruction */
    /* A single repeated or masked instruction, whose accesses only stream_spans can tell. */
    bool irregular;
    bool has_masks;   /* some instruction has a mask_word */
    bool is_excluded; /* with its whole object: it runs, but must not be counted */
    const struct stream_access *accesses; /* in order; none unless wants_addresses */
    /* Before the last instruction, if that is a call, return or indirect jump and wants_stack. */
    struct stream_value rsp;

    /* With joins_blocks: the block that ran just before this one and has no record of its own, or
     * NULL. It may have one before it too. None of them is irregular. Their values come first in
     * the record, and each is relative to its own block's header. */
    const struct stream_block *joined;
    uint8_t value_words;       /* of the record */
    uint16_t instructions_run; /* and counted, with those of the joined blocks */

    const struct stream_instruction *instructions;
    const uint8_t *bytes;
    struct object *object;
    uint32_t object_index; /* the profile's */
    object_address object_address;
};

static inline stream_word stream_header(const struct stream_block *block)
{
    return (stream_word)block->index << STREAM_SIZE_BITS | block->value_words;
}

/* Of those that its record stands for. */
static inline const struct stream_block *stream_first_block(const struct stream_block *block)
{
    while (block->joined)
        block = block->joined;
    return block;
}

/* `count` accesses of `size` bytes, each `stride` after the one before. */
struct stream_span {
    program_address address;
    int64_t stride;
    uint64_t count;
    uint32_t size;
    bool writes;
};

enum { STREAM_MAX_SPANS = 64 };

/* The accesses of an irregular block's run: a span for each stretch of active lanes, or for each
 * operand of a repeated instruction. Those of a repeated one have equal counts and take turns. */
size_t stream_spans(const struct stream_block *block, const stream_word *record,
                    struct stream_span spans[STREAM_MAX_SPANS]);

struct stream_repeats {
    uint64_t made, left; /* a comparison can end before its count does */
};

/* The iterations of an irregular block whose instruction repeats. */
struct stream_repeats stream_repeats(const struct stream_block *block, const stream_word *record);

/* One program in one thread: exec ends it and begins another. */
struct stream_thread {
    void *data; /* the observer's */
    pid_t pid, tid;
    uint32_t process_index, thread_index; /* the profile's */
    bool is_whole; /* the stream has all that its program runs: no scope, and no attaching */
};

/* Walk it like this, and keep no pointer into it:
 *
 *     struct stream_batch rest = *batch;  (a local copy stays in registers)
 *     for (struct stream_block *block; (block = stream_next(&rest));)
 *         use(block, rest.record);
 *     *batch = rest;
 */
struct stream_batch {
    const stream_word *record; /* of the block that stream_next last returned */
    const stream_word *next, *end;
    struct stream_block *const *blocks;
    uint64_t block_count;
    bool counted;    /* false for the surroundings of regions, and for excluded calls */
    uint32_t region; /* that it is counted in, or NO_REGION */
};

/* NULL at the batch's end. */
static inline struct stream_block *stream_next(struct stream_batch *batch)
{
    if (G_UNLIKELY(batch->next >= batch->end))
        return NULL;
    stream_word header = *batch->next;
    /* Notes have larger numbers than any block. The engine takes over there. */
    if (G_UNLIKELY(header >> STREAM_SIZE_BITS >= batch->block_count))
        return NULL;
    /* Another core has written the records. */
    __builtin_prefetch(batch->next + STREAM_PREFETCH_WORDS);
    batch->record = batch->next;
    batch->next += 1 + (header & STREAM_SIZE_MASK);
    return batch->blocks[header >> STREAM_SIZE_BITS];
}

enum stream_event_kind {
    STREAM_THREAD_BEGAN,  /* before anything else of the thread */
    STREAM_THREAD_ENDED,  /* after everything else; also at exec and when the engine is freed */
    STREAM_REGION_OPENED, /* a counted call, before its first instruction */
    STREAM_REGION_CLOSED, /* after its last, also if the thread ends in it */
    /* The thread leaves the open call for another fiber or goroutine. Any thread of its process may
     * resume it, and a goroutine's stack may have moved by then. */
    STREAM_CALL_SUSPENDED,
    STREAM_CALL_RESUMED,
    STREAM_CALL_DROPPED,    /* a suspended call will never go on; it need not be this thread's */
    STREAM_HANDLER_ENTERED, /* before a signal handler's first instruction */
    STREAM_HANDLER_LEFT,    /* after rt_sigreturn, which a handler that jumps out never makes */
    STREAM_SYSCALL_TIMED,   /* with wants_syscall_times, after a counted system call */
    STREAM_GAP, /* --all-threads no longer counts it, as the others' regions have closed */

    /* An excluded function has been entered. `rsp` is at the address that it will return to. */
    STREAM_CALL_EXCLUDED,
    STREAM_EXCLUDED_CALL_LEFT, /* it may come after a return, and does after a jump out */
    /* The rest come only with wants_stack, and only in what is counted. */
    STREAM_STACK_SWITCHED, /* after an instruction that loaded rsp with a distant value */
    /* The same in Go's runtime, which visits the system stack and comes back. */
    STREAM_GO_STACK_SWITCHED,
    STREAM_GOROUTINE_YIELDS,  /* before the first instruction of runtime.mcall or morestack */
    STREAM_GOROUTINE_RESUMES, /* before that of runtime.gogo; `rsp` is the goroutine's */
};

/* A note. Those of handlers come outside regions too. */
struct stream_event {
    enum stream_event_kind kind;
    uint32_t region; /* the profile's index, for those of regions and calls */
    /* STREAM_CALL_*: which suspension. A forked child resumes ones that no note has named. */
    uint64_t suspension;
    bool is_call; /* STREAM_REGION_OPENED: by -f, so that `rsp` is at its return address */
    /* Where the thread goes on. Not known at STREAM_REGION_CLOSED and STREAM_THREAD_ENDED, nor is
     * `rip` at a switch. */
    program_address rip, rsp;
    program_address interrupted_rip; /* STREAM_HANDLER_ENTERED: where the thread was */
    program_address rsp_before;      /* the same, and for a switch of stacks */
    /* STREAM_GOROUTINE_* and STREAM_CALL_*: its g, and where its stack ends; else 0. */
    program_address goroutine, stack_high;
    /* STREAM_HANDLER_ENTERED: the bottom of the alternate stack if it runs on one; else 0. */
    program_address stack_low;
    /* STREAM_THREAD_BEGAN: the thread that forked it, whose stream has been delivered up to the
     * fork, or NULL. The child is in its parent's calls, handlers and region: no note
     * repeats that. */
    const struct stream_thread *parent;
    bool is_exec;                 /* STREAM_THREAD_ENDED: it goes on in another program */
    uint64_t elapsed_ns, busy_ns; /* STREAM_SYSCALL_TIMED: on the wall clock, and on a CPU */
};

/* All calls come from the thread that runs the engine. Only `run` is required. */
struct observer {
    bool wants_addresses;
    bool wants_repeats; /* even without addresses, a repeated instruction is an irregular block */
    bool wants_stack;
    bool wants_masks;
    bool wants_syscall_times; /* at two stops for each call */
    /* Also what runs outside the scope's regions, which then no longer runs natively. */
    bool wants_surroundings;
    bool joins_blocks; /* one record may stand for several blocks */

    /* Walks the batch to its end, or returns false to hear no more of any thread's records. */
    bool (*run)(void *context, struct stream_thread *thread, struct stream_batch *batch);
    void (*event)(void *context, struct stream_thread *thread, const struct stream_event *event);
    /* Nothing more is waiting: the program is idle, or engine_run is about to return. The result is
     * as that of `run`. */
    bool (*pause)(void *context);
    /* Asked after either has returned false: whether a launched program must be killed. Otherwise
     * it runs on as it does after the last of --calls. */
    bool (*wants_program_ended)(void *context);
    /* For a block whose `data` was set, when the engine is freed, after every thread has ended. */
    void (*release_block)(void *context, struct stream_block *block);
    /* NULL leaves Valgrind's client requests unanswered. Not with a scope. */
    const struct request_server *requests;
    void *context;
};

#endif
