/* Hands the stream to each model in turn. */
#include "model.h"

#include "tracer/model.h"

enum { MOST_MODELS = 4 };

struct models {
    struct observer observer;
    struct model *list[MOST_MODELS];
    size_t count;
};

uint32_t profile_block_of(struct profile *profile, const struct stream_block *block,
                          size_t instruction)
{
    const struct stream_instruction *place = &block->instructions[instruction];
    return profile_add_block(profile, block->object_index, block->object_address + place->offset,
                             block->bytes + place->offset, place->length);
}

void **block_table_for(GPtrArray *table, const struct stream_batch *batch)
{
    if (table->len < batch->block_count)
        g_ptr_array_set_size(table, (int)batch->block_count);
    return table->pdata;
}

static bool run(void *context, struct stream_thread *thread, struct stream_batch *batch)
{
    const struct models *models = context;
    void **states = thread->data;
    const struct stream_batch whole = *batch;
    for (size_t i = 0; i < models->count; i++) {
        /* Only the cache model, which comes first, looks outside regions. */
        if (i > 0 && !whole.counted)
            break;
        *batch = whole;
        models->list[i]->run(models->list[i], states[i], batch);
    }
    return true;
}

static void note(void *context, struct stream_thread *thread, const struct stream_event *event)
{
    const struct models *models = context;
    if (event->kind == STREAM_THREAD_BEGAN)
        thread->data = g_new(void *, MOST_MODELS);
    void **states = thread->data;
    for (size_t i = 0; i < models->count; i++) {
        struct model *model = models->list[i];
        if (event->kind == STREAM_THREAD_BEGAN)
            states[i] = model->begin_thread(
                model, thread, event->parent ? ((void **)event->parent->data)[i] : NULL);
        else if (event->kind == STREAM_THREAD_ENDED && model->end_thread)
            model->end_thread(model, states[i]);
        else if (event->kind != STREAM_THREAD_ENDED && model->event)
            model->event(model, states[i], event);
    }
    if (event->kind == STREAM_THREAD_ENDED)
        g_clear_pointer(&thread->data, g_free);
}

static bool pause_models(void *context)
{
    const struct models *models = context;
    for (size_t i = 0; i < models->count; i++)
        if (models->list[i]->pause)
            models->list[i]->pause(models->list[i]);
    return true;
}

struct models *models_new(const struct collection *collect, const struct model_options *options,
                          struct profile *profile)
{
    struct models *models = g_new0(struct models, 1);
    models->observer = (struct observer){
        .wants_addresses = collect->cache_sim,
        .wants_stack = collect->call_graph,
        .wants_masks = collect->lanes,
        .wants_surroundings = collect->cache_sim && options->warm,
        .joins_blocks = !collect->has_machine,
        .run = run,
        .event = note,
        .pause = options->live ? pause_models : NULL,
        .context = models,
    };
    if (collect->has_machine)
        models->list[models->count++] = machine_sim_new(profile, &collect->machine, options->warm);
    else if (collect->cache_sim)
        models->list[models->count++] = cache_sim_new(profile, collect->caches, options->warm);
    if (collect->call_graph)
        models->list[models->count++] = call_graph_new(profile);
    if (collect->per_call)
        models->list[models->count++] = per_call_new(profile);
    if (collect->lanes)
        models->list[models->count++] = lanes_new(profile);
    return models;
}

const struct observer *models_observer(const struct models *models)
{
    return &models->observer;
}

void models_finish(struct models *models)
{
    for (size_t i = 0; i < models->count; i++)
        models->list[i]->finish(models->list[i]);
    g_free(models);
}
