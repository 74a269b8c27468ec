/* Thread contexts: each running thread's counters, spilled registers and mailbox. A new thread
 * reuses the context of one that has ended. */
#ifndef DBT_RUNTIME_CONTEXTS_H
#define DBT_RUNTIME_CONTEXTS_H

#include "record_ring.h"

/* A set of counters, laid out as those of a shared_context are. */
struct bank {
    struct area area;
    uint64_t *counters;
    uint32_t region; /* whose counts it holds, or NO_REGION */
};

struct thread_context {
    struct area area; /* starts at the gs base */
    struct shared_context *shared;
    struct thread *thread; /* or NULL */
    uint32_t huge_end;
    GPtrArray *banks;         /* the first is the shared_context's own; see banks.h */
    GHashTable *region_banks; /* by region */
    guint next_evicted;
    bool is_counted;    /* what its counters hold */
    bool was_in_region; /* since its uncounted instructions were last sampled */
    uint64_t sampled_instructions;
    int64_t cpu_time; /* the thread's, when promotion.c last looked at it */
    struct lease lease;
    struct ring ring;
    uint64_t swaps;            /* of its chunks of records */
    GArray *granule_totals;    /* uint64_t: running_total.h's; or NULL */
    uint64_t own_gs_base;      /* the program's */
    uint64_t regions_opened;   /* by the tracer, when the thread last entered */
    struct system_call call;   /* that it has asked about, until it is known to have left it */
    bool asks_about_all_calls; /* and has done so since it entered */
    bool has_returns[VARIANT_COUNT];
    bool interrupted; /* is on its way to a stop, and gets no answer */
};

static inline struct bank *context_bank(const struct thread_context *context, size_t index)
{
    return context->banks->pdata[index];
}

/* The bank that the thread has last run this fragment with. */
static inline struct bank *context_bank_for(const struct thread_context *context,
                                            const struct fragment *fragment)
{
    struct bank *bank =
        fragment->is_banked
            ? g_hash_table_lookup(context->region_banks, GUINT_TO_POINTER(context->shared->region))
            : NULL;
    return bank ? bank : context_bank(context, 0);
}

void context_free(void *data);
/* The first thread context lies in one area with the common data. */
void contexts_add_first(struct cache *cache);
/* For a context whose latest calls may return to dormant copies. */
void contexts_forget_calls(struct thread_context *context);
/* Gives the thread a context unless it has one. */
bool contexts_take(struct cache *cache, struct thread *thread);
/* Fills the tables of returns that a thread which starts in this variant can come to use. */
void contexts_prepare_returns(struct cache *cache, struct thread_context *context,
                              enum variant start);
/* Collects the thread's counts and frees its context, if it has one. */
void contexts_release(struct cache *cache, struct thread *thread);

#endif
