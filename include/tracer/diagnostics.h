/* What shows the engine's own work: statistics, a log, and dumps of copied code. One struct serves
 * all the runs of a command. docs/diagnostics.md explains the output. */
#ifndef TRACER_DIAGNOSTICS_H
#define TRACER_DIAGNOSTICS_H

#include "tracer/base.h"

/* Each row is a constant, its group in the JSON, and its name there. */
#define STATISTICS(ROW)                                                                            \
    ROW(TRANSLATED_FRAGMENTS, "translated", "fragments")                                           \
    ROW(TRANSLATED_BLOCKS, "translated", "blocks")                                                 \
    ROW(TRANSLATED_INSTRUCTIONS, "translated", "instructions")                                     \
    ROW(TRANSLATED_SIDE_ENTRIES, "translated", "side_entries")                                     \
    ROW(TRANSLATED_REGION_ENTRIES, "translated", "region_entries")                                 \
    ROW(LAID_OUT_GRAPHS, "layouts", "graphs")                                                      \
    ROW(LAID_OUT_WITH_RECORDS, "layouts", "with_records")                                          \
    ROW(LAID_OUT_WITH_BUDGET, "layouts", "with_budget")                                            \
    ROW(LAID_OUT_WITH_BANKS, "layouts", "with_banks")                                              \
    ROW(LAID_OUT_INLINED_CALLS, "layouts", "inlined_calls")                                        \
    ROW(LAID_OUT_GUESSES, "layouts", "guessed_branches")                                           \
    ROW(STOPS_AT_TRAP, "stops", "trap")                                                            \
    ROW(STOPS_AT_SIGNAL, "stops", "signal")                                                        \
    ROW(STOPS_AT_INTERRUPT, "stops", "interrupt")                                                  \
    ROW(STOPS_AT_JOB_CONTROL, "stops", "job_control")                                              \
    ROW(STOPS_AT_SYSCALL, "stops", "syscall")                                                      \
    ROW(STOPS_AT_CLONE, "stops", "clone")                                                          \
    ROW(STOPS_AT_EXEC, "stops", "exec")                                                            \
    ROW(STOPS_AT_EXIT, "stops", "exit")                                                            \
    ROW(REQUESTS_FOR_LINK, "requests", "link")                                                     \
    ROW(REQUESTS_FOR_LOOKUP, "requests", "lookup")                                                 \
    ROW(REQUESTS_FOR_SYSCALL, "requests", "syscall")                                               \
    ROW(REQUESTS_FOR_HOOK, "requests", "hook")                                                     \
    ROW(REQUESTS_FOR_REGION, "requests", "region")                                                 \
    ROW(REQUESTS_FOR_STEP, "requests", "step")                                                     \
    ROW(REQUESTS_FOR_CHANGED_CODE, "requests", "changed_code")                                     \
    ROW(REQUESTS_FOR_RECORD_BUFFER, "requests", "record_buffer")                                   \
    ROW(STEPPED_INSTRUCTIONS, "stepped", "instructions")                                           \
    ROW(STEPPED_PROCESSES, "stepped", "fallbacks")                                                 \
    ROW(NATIVE_RESUMES, "native", "resumes")                                                       \
    ROW(NATIVE_PATCHES, "native", "patches")                                                       \
    ROW(SIGNALS_DELIVERED, "signals", "delivered")                                                 \
    ROW(SIGNALS_IN_CACHE, "signals", "in_cache")                                                   \
    ROW(TURNS, "repeatable", "turns")                                                              \
    ROW(SPINNING_TURNS, "repeatable", "spins")                                                     \
    ROW(EMULATED_INSTRUCTIONS, "repeatable", "answers")                                            \
    ROW(CACHE_BUILDS, "cache", "builds")                                                           \
    ROW(CACHE_REUSES, "cache", "reuses")                                                           \
    ROW(CACHE_JOINS, "cache", "joins")                                                             \
    ROW(CACHE_REBUILDS, "cache", "rebuilds")                                                       \
    ROW(CACHE_MODE_CHANGES, "cache", "mode_changes")                                               \
    ROW(CACHE_RETIRED_FRAGMENTS, "cache", "retired_fragments")                                     \
    ROW(GUARDED_PAGES, "guard", "pages")                                                           \
    ROW(GUARDED_WRITES, "guard", "writes")                                                         \
    ROW(BYTES_OF_CODE, "bytes", "code")                                                            \
    ROW(BYTES_OF_HOT_CODE, "bytes", "hot_code")                                                    \
    ROW(BYTES_OF_EXIT_STUBS, "bytes", "exit_stubs")                                                \
    ROW(BYTES_OF_COUNTERS, "bytes", "counters")                                                    \
    ROW(BYTES_OF_METADATA, "bytes", "metadata")

#define STATISTIC_CONSTANT(constant, group, name) constant,
enum statistic { STATISTICS(STATISTIC_CONSTANT) STATISTIC_COUNT };

/* What optally spends its time on. Each moment belongs to one. */
enum purpose {
    PURPOSE_OTHER, /* outside the engine: starting, saving, reporting */
    PURPOSE_SYMBOLS,
    PURPOSE_TRANSLATING,
    PURPOSE_LAYOUT,
    PURPOSE_COLLECTING,
    PURPOSE_OBSERVING, /* the models and the trace */
    PURPOSE_STOPS,
    PURPOSE_POLLING,
    PURPOSE_SLEEPING,
    PURPOSE_COUNT,
};

enum log_topic {
    LOG_STOPS,
    LOG_SYSCALLS,
    LOG_SIGNALS,
    LOG_MAPPINGS,
    LOG_REGIONS,
    LOG_REQUESTS,
    LOG_FRAGMENTS,
    LOG_CACHE,
    LOG_TURNS,
    LOG_TOPIC_COUNT,
};

extern const char *const log_topic_names[LOG_TOPIC_COUNT];

/* Switches that let tests reach every emitted sequence, and interrupt a thread anywhere in one. */
struct test_hooks {
    /* A thread that enters the cache is stepped through about so many instructions of the copy, and
     * then gets a SIGURG. 0: never. */
    unsigned interrupt_after;
    unsigned quantum;    /* a repeatable run's turns last from one to two times this; 0: as usual */
    bool all_hot;        /* a fragment is hot as soon as it has run once */
    bool inline_regions; /* regions open inline after the first, however rare they are */
};

/* All zero shows nothing. */
struct diagnostics {
    unsigned topics; /* a bit per enum log_topic */
    char *dumped;    /* a glob for the functions whose fragments are dumped, an address, or NULL */
    void (*print)(const char *line); /* of the log and the dumps; it may hold any byte */
    struct test_hooks test_hooks;

    uint64_t statistics[STATISTIC_COUNT];
    bool keeps_time; /* and the statistics that take work; set by diagnostics_start_clock */
    enum purpose purpose;
    int64_t started, purpose_started, nanoseconds[PURPOSE_COUNT];
};

void diagnostics_start_clock(struct diagnostics *diagnostics);
/* The statistics so far, as one line of JSON. The caller frees it. */
char *diagnostics_json(struct diagnostics *diagnostics);

#endif
