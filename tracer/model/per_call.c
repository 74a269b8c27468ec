/* --per-call: the instructions that a thread runs in each call of a region. */
#include "model.h"

struct per_call {
    struct model model;
    struct profile *profile;
};

struct open_call {
    bool is_open; /* not in a forked child, whose part of its parent's call is no call */
    uint64_t instructions;
};

static void *begin_thread(G_GNUC_UNUSED struct model *model,
                          G_GNUC_UNUSED const struct stream_thread *thread,
                          G_GNUC_UNUSED void *parent)
{
    return g_new0(struct open_call, 1);
}

static void run(G_GNUC_UNUSED struct model *model, void *thread, struct stream_batch *batch)
{
    uint64_t instructions = 0;
    struct stream_batch rest = *batch;
    for (const struct stream_block *block; (block = stream_next(&rest));)
        instructions += block->instructions_run;
    *batch = rest;
    ((struct open_call *)thread)->instructions += instructions;
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct open_call *call = thread;
    if (event->kind == STREAM_REGION_OPENED) {
        *call = (struct open_call){.is_open = true};
    } else if (event->kind == STREAM_REGION_CLOSED && call->is_open) {
        profile_count_region_call(((struct per_call *)model)->profile, event->region,
                                  call->instructions);
        call->is_open = false;
    }
}

static void end_thread(G_GNUC_UNUSED struct model *model, void *thread)
{
    g_free(thread);
}

static void finish(struct model *model)
{
    g_free(model);
}

struct model *per_call_new(struct profile *profile)
{
    struct per_call *per_call = g_new(struct per_call, 1);
    *per_call = (struct per_call){{begin_thread, run, note, end_thread, finish, NULL}, profile};
    return &per_call->model;
}
