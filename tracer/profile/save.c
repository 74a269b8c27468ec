/* Writes the format of docs/profile-format.md. */
#include "column.h"
#include "document.h"
#include "store.h"

typedef json_t *item_writer(const void *item);

static json_t *list_json(const GPtrArray *items, item_writer *write)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < items->len; i++)
        json_array_append_new(list, write(items->pdata[i]));
    return list;
}

static json_t *base64_json(const GByteArray *bytes)
{
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return json_string_nocheck(text);
}

static json_t *run_json(const void *item)
{
    const struct profile_run *run = item;
    json_t *command = json_array();
    for (const char **word = run->command; *word; word++)
        json_array_append_new(command, document_text(*word));
    json_t *saved =
        json_pack("{so so so so so ss si sf}", "command", command, "scope",
                  document_text(run->scope), "engine", document_text(run->engine), "cpu",
                  document_text(run->cpu), "host", document_text(run->host), "ending",
                  run_ending_names[run->ending], "status", run->status, "seconds", run->seconds);
    collection_to_json(&run->collected, saved);
    return saved;
}

static json_t *note_json(const void *note)
{
    return document_text(note);
}

static json_t *spread_json(const struct spread *spread)
{
    g_autoptr(GByteArray) values = g_byte_array_new();
    g_autoptr(GByteArray) calls = g_byte_array_new();
    struct spread_bin previous = {0};
    for (uint32_t i = 0; i < spread->bins->len; i++) {
        const struct spread_bin *bin = &g_array_index(spread->bins, struct spread_bin, i);
        column_put(values, &previous.value, bin->value);
        column_put(calls, &previous.calls, bin->calls);
    }
    return json_pack("{sI sI si so so}", "min", (json_int_t)spread->min, "max",
                     (json_int_t)spread->max, "bits", spread->bits, "value", base64_json(values),
                     "calls", base64_json(calls));
}

static json_t *region_json(const void *item)
{
    const struct profile_region *region = item;
    const struct region_counts *counts = &region->counts;
    return json_pack("{so sI sI sI sb so*}", "name", document_text(region->name), "calls",
                     (json_int_t)counts->calls, "instructions", (json_int_t)counts->instructions,
                     "abandoned", (json_int_t)counts->abandoned, "ran_nested", counts->ran_nested,
                     "spread", region->spread ? spread_json(region->spread) : NULL);
}

static json_t *object_json(const void *item)
{
    const struct profile_object *object = item;
    return json_pack("{so so so}", "path", document_text(object->path), "name",
                     document_text(object->name), "build_id", document_text(object->build_id));
}

static json_t *source_json(const void *item)
{
    const struct profile_source *source = item;
    return json_pack("{so so sb}", "path", document_text(source->path), "sha256",
                     document_text(source->sha256), "stale", source->stale);
}

static json_t *function_name_json(const void *function)
{
    return document_text(((const struct profile_function *)function)->name);
}

typedef uint64_t cell_reader(const struct profile *profile, uint32_t index);

static json_t *column_json(const struct profile *profile, uint32_t count, cell_reader *cell)
{
    g_autoptr(GByteArray) column = g_byte_array_sized_new(count);
    uint64_t previous = 0;
    for (uint32_t i = 0; i < count; i++)
        column_put(column, &previous, cell(profile, i));
    return base64_json(column);
}

static uint64_t function_object(const struct profile *profile, uint32_t index)
{
    return ((const struct profile_function *)profile->functions->pdata[index])->object->index;
}

static uint64_t function_start(const struct profile *profile, uint32_t index)
{
    return ((const struct profile_function *)profile->functions->pdata[index])->start;
}

static json_t *functions_json(const struct profile *profile)
{
    uint32_t count = profile->functions->len;
    return json_pack("{so so so}", "name", list_json(profile->functions, function_name_json),
                     "object", column_json(profile, count, function_object), "start",
                     column_json(profile, count, function_start));
}

static const struct block *block_at(const struct profile *profile, uint32_t index)
{
    return profile->blocks->pdata[index];
}

static uint64_t block_object(const struct profile *profile, uint32_t index)
{
    return block_at(profile, index)->object;
}

static uint64_t block_address(const struct profile *profile, uint32_t index)
{
    return block_at(profile, index)->address;
}

static uint64_t block_size(const struct profile *profile, uint32_t index)
{
    return block_at(profile, index)->size;
}

static uint64_t block_length(const struct profile *profile, uint32_t index)
{
    return store_block_length(profile, block_at(profile, index));
}

static uint64_t instruction_function(const struct profile *profile, uint32_t index)
{
    return g_array_index(profile->function_indexes, uint32_t, index);
}

static uint64_t instruction_source(const struct profile *profile, uint32_t index)
{
    return g_array_index(profile->places, struct place, index).source;
}

static uint64_t instruction_line(const struct profile *profile, uint32_t index)
{
    return g_array_index(profile->places, struct place, index).line;
}

static json_t *blocks_json(const struct profile *profile)
{
    uint32_t blocks = profile->blocks->len;
    uint32_t instructions = profile->forms->len;
    g_autoptr(GByteArray) code = g_byte_array_new();
    for (uint32_t i = 0; i < blocks; i++)
        g_byte_array_append(code, block_at(profile, i)->bytes, block_at(profile, i)->size);

    json_t *columns = json_object();
    json_object_set_new(columns, "object", column_json(profile, blocks, block_object));
    json_object_set_new(columns, "address", column_json(profile, blocks, block_address));
    json_object_set_new(columns, "size", column_json(profile, blocks, block_size));
    json_object_set_new(columns, "length", column_json(profile, blocks, block_length));
    json_object_set_new(columns, "code", base64_json(code));
    json_object_set_new(columns, "function",
                        column_json(profile, instructions, instruction_function));
    json_object_set_new(columns, "source", column_json(profile, instructions, instruction_source));
    json_object_set_new(columns, "line", column_json(profile, instructions, instruction_line));
    return columns;
}

static const struct stored_call *call_at(const struct profile *profile, uint32_t index)
{
    return profile->calls->pdata[index];
}

static uint64_t call_site(const struct profile *profile, uint32_t index)
{
    uint32_t site = call_at(profile, index)->site;
    return site == NO_CALL_SITE ? 0 : site + 1;
}

static uint64_t call_target(const struct profile *profile, uint32_t index)
{
    return call_at(profile, index)->target;
}

static uint64_t call_calls(const struct profile *profile, uint32_t index)
{
    return call_at(profile, index)->counts.calls;
}

static uint64_t call_inclusive(const struct profile *profile, uint32_t index)
{
    return call_at(profile, index)->counts.inclusive;
}

static uint64_t call_outermost(const struct profile *profile, uint32_t index)
{
    return call_at(profile, index)->counts.outermost;
}

static json_t *calls_json(const struct profile *profile)
{
    uint32_t count = profile->calls->len;
    json_t *columns = json_object();
    json_object_set_new(columns, "site", column_json(profile, count, call_site));
    json_object_set_new(columns, "target", column_json(profile, count, call_target));
    json_object_set_new(columns, "calls", column_json(profile, count, call_calls));
    json_object_set_new(columns, "inclusive", column_json(profile, count, call_inclusive));
    json_object_set_new(columns, "outermost", column_json(profile, count, call_outermost));
    return columns;
}

static const struct stored_stack *stack_at(const struct profile *profile, uint32_t index)
{
    return profile->stacks->pdata[index];
}

static uint64_t stack_parent(const struct profile *profile, uint32_t index)
{
    uint32_t parent = stack_at(profile, index)->parent;
    return parent == NO_STACK ? 0 : parent + 1;
}

static uint64_t stack_function(const struct profile *profile, uint32_t index)
{
    return stack_at(profile, index)->function;
}

static uint64_t stack_instructions(const struct profile *profile, uint32_t index)
{
    return stack_at(profile, index)->instructions;
}

static json_t *stacks_json(const struct profile *profile)
{
    uint32_t count = profile->stacks->len;
    return json_pack("{so so so}", "parent", column_json(profile, count, stack_parent), "function",
                     column_json(profile, count, stack_function), "instructions",
                     column_json(profile, count, stack_instructions));
}

/* Processes without counts are left out. */
static void add_processes(struct profile *profile, json_t *runs)
{
    json_t **threads_of = g_new0(json_t *, profile->processes->len);
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        struct stored_thread *thread = profile->threads->pdata[i];
        thread_pack(profile, thread);
        if (!thread->log)
            continue;
        json_t **threads = &threads_of[thread->public.process->index];
        if (!*threads)
            *threads = json_array();
        json_array_append_new(*threads, json_pack("{si so}", "tid", thread->public.tid, "counts",
                                                  base64_json(thread->log)));
    }
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_object_set_new(json_array_get(runs, i), "processes", json_array());
    for (uint32_t i = 0; i < profile->processes->len; i++) {
        const struct profile_process *process = profile->processes->pdata[i];
        if (!threads_of[i])
            continue;
        guint run = 0;
        g_ptr_array_find(profile->runs, process->run, &run);
        json_array_append_new(json_object_get(json_array_get(runs, run), "processes"),
                              json_pack("{si so so}", "pid", process->pid, "command",
                                        document_text(process->command), "threads", threads_of[i]));
    }
    g_free(threads_of);
}

static uint64_t total_instructions(const struct profile *profile)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->blocks->len; i++)
        total += block_at(profile, i)->total.runs * block_length(profile, i);
    return total;
}

bool profile_save(struct profile *profile, const char *path, GError **error)
{
    g_assert(profile->runs->len > 0);
    store_fill_functions(profile);
    store_fill_places(profile);
    store_digest_sources(profile);

    json_t *runs = list_json(profile->runs, run_json);
    add_processes(profile, runs);
    json_auto_t *document =
        json_pack("{ss si sI}", "format", PROFILE_FORMAT, "version", PROFILE_VERSION,
                  "instructions", (json_int_t)total_instructions(profile));
    json_object_set_new(document, "notes", list_json(profile->notes, note_json));
    json_object_set_new(document, "regions", list_json(profile->regions, region_json));
    json_object_set_new(document, "runs", runs);
    json_object_set_new(document, "objects", list_json(profile->objects, object_json));
    json_object_set_new(document, "sources", list_json(profile->sources, source_json));
    json_object_set_new(document, "functions", functions_json(profile));
    json_object_set_new(document, "blocks", blocks_json(profile));
    if (profile_collection(profile).call_graph) {
        json_object_set_new(document, "calls", calls_json(profile));
        json_object_set_new(document, "stacks", stacks_json(profile));
    }
    return document_write(document, path, error);
}
