/* Reads the format of docs/profile-format.md. */
#include "loader.h"

#include <string.h>

#define NO_THREAD UINT32_MAX

typedef bool member_loader(struct loader *loader, const json_t *member);

static bool load_list(struct loader *loader, const json_t *list, member_loader *load)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!load(loader, json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

/* Interned; NULL if the member is not text. */
static const char *get_text(const struct loader *loader, const json_t *item, const char *member)
{
    g_autofree char *raw = document_raw_text(member_of(item, member));
    return store_intern(loader->profile, raw);
}

bool add_number(const json_t *item, const char *member, uint64_t most, uint64_t *sum)
{
    const json_t *number = member_of(item, member);
    if (!json_is_integer(number) || json_integer_value(number) < 0)
        return false;
    *sum += (uint64_t)json_integer_value(number);
    return *sum <= most;
}

static bool get_int(const json_t *item, const char *member, int *value)
{
    uint64_t number = 0;
    bool ok = add_number(item, member, INT_MAX, &number);
    *value = (int)number;
    return ok;
}

static bool load_note(struct loader *loader, const json_t *item)
{
    g_autofree char *note = document_raw_text(item);
    if (note)
        profile_add_note(loader->profile, note);
    return note != NULL;
}

static bool add_excluded(const json_t *item, uint64_t *sum)
{
    return !member_of(item, "excluded") || add_number(item, "excluded", INT64_MAX, sum);
}

/* The regions of one name, in one file or several, are added up. */
static bool load_region(struct loader *loader, const json_t *item)
{
    const char *name = get_text(loader, item, "name");
    if (!name)
        return false;
    struct profile_region *region = g_hash_table_lookup(loader->region_by_name, name);
    if (!region) {
        uint32_t index = profile_add_region(loader->profile, name);
        region = loader->profile->regions->pdata[index];
        g_hash_table_insert(loader->region_by_name, (void *)name, region);
    }
    struct region_counts *counts = &region->counts;
    counts->is_named |= json_is_true(member_of(item, "named"));
    counts->ran_nested |= json_is_true(member_of(item, "ran_nested"));
    if (json_is_true(member_of(item, "cut_short"))) {
        counts->cut_short = true;
        g_autofree char *note = cut_short_note(name);
        profile_add_note(loader->profile, note);
    }
    g_ptr_array_add(loader->regions, region);
    if (json_integer_value(member_of(item, "instructions")) > 0) {
        loader->regions_with_counts++;
        loader->last_with_counts = region->index;
    }
    return add_excluded(item, &region->excluded) &&
           add_number(item, "calls", INT64_MAX, &counts->calls) &&
           add_number(item, "instructions", INT64_MAX, &counts->instructions) &&
           add_number(item, "abandoned", INT64_MAX, &counts->abandoned) &&
           load_spread(loader, member_of(item, "spread"), region);
}

bool loader_region(const struct loader *loader, uint64_t number, uint32_t *region)
{
    *region = loader->regions_with_counts == 1 && !loader->has_parts ? loader->last_with_counts
                                                                     : NO_REGION;
    if (number > 0 && number <= loader->regions->len)
        *region = ((const struct profile_region *)loader->regions->pdata[number - 1])->index;
    return number <= loader->regions->len;
}

static bool load_object(struct loader *loader, const json_t *item)
{
    struct profile_object like = {
        .path = get_text(loader, item, "path"),
        .name = get_text(loader, item, "name"),
        .build_id = get_text(loader, item, "build_id"),
    };
    if (!like.path || !like.name)
        return false;
    void *object = g_hash_table_lookup(loader->object_set, &like);
    if (!object) {
        object = store_add_object(loader->profile, like.path, like.name, like.build_id);
        g_hash_table_add(loader->object_set, object);
    }
    g_ptr_array_add(loader->objects, object);
    return true;
}

static bool load_source(struct loader *loader, const json_t *item)
{
    const char *path = get_text(loader, item, "path");
    const char *sha256 = get_text(loader, item, "sha256");
    if (!path)
        return false;
    bool is_new;
    struct profile_source *source = &store_add_source(loader->profile, path, &is_new)->public;
    if (!source->sha256)
        source->sha256 = sha256;
    source->stale |= json_is_true(member_of(item, "stale")) || (sha256 && sha256 != source->sha256);
    g_ptr_array_add(loader->sources, source);
    return true;
}

static bool load_functions(struct loader *loader, const json_t *columns)
{
    const json_t *names = member_of(columns, "name");
    struct column_reader objects = loader_column(loader, member_of(columns, "object"));
    struct column_reader starts = loader_column(loader, member_of(columns, "start"));
    for (size_t i = 0; i < json_array_size(names); i++) {
        g_autofree char *name = document_raw_text(json_array_get(names, i));
        uint64_t object = column_get(&objects);
        if (!name || object >= loader->objects->len)
            return false;
        struct profile_function like = {
            .name = name, .object = loader->objects->pdata[object], .start = column_get(&starts)};
        uint32_t index = store_add_function(loader->profile, &like);
        g_ptr_array_add(loader->functions, loader->profile->functions->pdata[index]);
    }
    return json_is_array(names) && column_is_spent(&objects) && column_is_spent(&starts);
}

static bool entry_is_possible(const struct block_entry *entry)
{
    const struct block *block = entry->block;
    const struct block_counts *counts = &entry->counts;
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        if (entry->extras.count[i] > INT64_MAX - (block->extras ? block->extras->count[i] : 0))
            return false;
    return counts->taken <= counts->runs && counts->runs <= INT64_MAX - block->total.runs &&
           counts->iterations <= INT64_MAX - block->total.iterations;
}

static void end_thread(struct loader *loader)
{
    if (loader->thread != NO_THREAD)
        profile_end_thread(loader->profile, loader->thread);
    loader->thread = NO_THREAD;
}

static bool load_part(struct loader *loader, const json_t *item)
{
    struct profile *profile = loader->profile;
    int tid;
    uint64_t number = member_of(item, "region") != NULL;
    uint32_t region;
    if (!get_int(item, "tid", &tid) || (number && !add_number(item, "region", INT_MAX, &number)) ||
        !loader_region(loader, number, &region))
        return false;
    if (loader->thread == NO_THREAD || !json_is_true(member_of(item, "continues"))) {
        end_thread(loader);
        loader->thread = profile_add_thread(profile, loader->process, tid);
        profile_name_thread(profile, loader->thread, get_text(loader, item, "name"));
    }
    uint32_t part = profile_part(profile, loader->thread, region);
    struct column_reader log = loader_column(loader, member_of(item, "counts"));
    while (column_has_more(&log)) {
        struct block_entry entry;
        uint64_t index = column_get_entry(&log, &entry.counts, &entry.extras);
        entry.block = index < loader->blocks->len ? loader->blocks->pdata[index] : NULL;
        if (!entry.block || !entry_is_possible(&entry))
            return false;
        profile_count(profile, part, entry.block->index, &entry.counts);
        profile_count_extras(profile, part, entry.block->index, &entry.extras);
        loader->instructions += entry.counts.runs * store_block_length(profile, entry.block);
    }
    g_ptr_array_set_size(loader->buffers, 0);
    return column_is_spent(&log);
}

static bool load_process(struct loader *loader, const json_t *item)
{
    const char *command = get_text(loader, item, "command");
    int pid;
    if (!command || !get_int(item, "pid", &pid))
        return false;
    loader->process = profile_add_process(loader->profile, pid, command);
    bool loaded = load_list(loader, member_of(item, "threads"), load_part);
    end_thread(loader);
    return loaded;
}

static GStrv get_command(const json_t *words)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(words); i++) {
        g_autofree char *word = document_raw_text(json_array_get(words, i));
        if (!word)
            return NULL;
        g_strv_builder_add(command, word);
    }
    return json_is_array(words) ? g_strv_builder_end(command) : NULL;
}

static bool load_run(struct loader *loader, const json_t *item)
{
    g_auto(GStrv) command = get_command(member_of(item, "command"));
    if (!command)
        return false;
    struct profile_run *run = store_add_run(loader->profile, command);
    run->scope = get_text(loader, item, "scope");
    run->engine = get_text(loader, item, "engine");
    run->cpu = get_text(loader, item, "cpu");
    run->host = get_text(loader, item, "host");
    run->loaded_from = store_intern(loader->profile, loader->path);
    run->collected.lacks_inlining = !loader->inlined_calls;
    run->collected.lacks_regions = !loader->has_parts && loader->regions_with_counts > 1;
    run->seconds = json_number_value(member_of(item, "seconds"));
    for (enum run_ending ending = RUN_EXITED; ending <= RUN_KILLED; ending++)
        if (g_strcmp0(get_text(loader, item, "ending"), run_ending_names[ending]) == 0)
            run->ending = ending;
    return run->scope && run->engine && run->cpu && run->host &&
           get_int(item, "status", &run->status) && load_collection(item, &run->collected) &&
           load_pinning(loader->profile, item) &&
           load_list(loader, member_of(item, "processes"), load_process);
}

static bool load_excluded(struct loader *loader, const json_t *total)
{
    uint64_t *sum = &loader->profile->excluded;
    *sum += (uint64_t)json_integer_value(total);
    return !total ||
           (json_is_integer(total) && json_integer_value(total) >= 0 && *sum <= INT64_MAX);
}

static bool check_total(struct loader *loader, const json_t *total)
{
    return json_is_integer(total) && (uint64_t)json_integer_value(total) == loader->instructions &&
           loader->profile->runs->len > 0;
}

/* In the order in which they refer to each other. */
static const struct {
    const char *name;
    member_loader *load;
    bool is_list;
} members[] = {
    {"notes", load_note, true},           {"regions", load_region, true},
    {"objects", load_object, true},       {"sources", load_source, true},
    {"functions", load_functions, false}, {"inlined", load_inlined, false},
    {"blocks", load_blocks, false},       {"runs", load_run, true},
    {"instructions", check_total, false}, {"calls", load_calls, false},
    {"stacks", load_stacks, false},       {"excluded", load_excluded, false},
};

static void add_weight(const struct counted_instruction *instruction, void *sum)
{
    const struct instruction_traits *traits = &instruction->form->traits;
    double most = MAX(MAX(traits->bytes_read, traits->bytes_written), MAX(traits->flops, 1U));
    const uint32_t *costs = instruction->collected->costs;
    most = MAX(most, costs[COST_INSTRUCTION]);
    double dearest = 1.0 + costs[COST_L1_MISS] + costs[COST_LL_MISS] + costs[COST_BRANCH_MISS];
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        *(double *)sum += (i < EXTRA_CALLS ? dearest : 1) * (double)instruction->extras.count[i];
    *(double *)sum += most * (double)MAX(instruction->counts.runs, instruction->counts.iterations);
}

static bool load_members(struct loader *loader, const json_t *document, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        const json_t *member = member_of(document, members[i].name);
        if (members[i].is_list ? load_list(loader, member, members[i].load)
                               : members[i].load(loader, member))
            continue;
        if (loader->lacks_decoder)
            return fail(error,
                        "the profile %s has code that %s cannot decode, so it is damaged or from "
                        "an optally with a newer Zydis; view it with the optally that saved it",
                        loader->path, decoder_name());
        return document_damaged(loader->path, members[i].name, error);
    }
    double weight = 0; /* at least as much as any event's total */
    profile_walk(loader->profile, 0, add_weight, &weight);
    if (weight >= (double)INT64_MAX)
        return fail(error,
                    "the counts of %s do not fit in 63 bits; it is damaged, so save it again "
                    "with optally -o",
                    loader->path);
    return true;
}

static guint object_hash(const void *object)
{
    return g_direct_hash(((const struct profile_object *)object)->path);
}

static gboolean object_equal(const void *one, const void *other)
{
    const struct profile_object *a = one;
    const struct profile_object *b = other;
    return a->path == b->path && a->build_id == b->build_id;
}

bool profile_load(struct profile *profile, const char *path, GError **error)
{
    json_auto_t *document = document_read(path, error);
    if (!document)
        return false;

    g_autoptr(GHashTable) object_set = g_hash_table_new(object_hash, object_equal);
    for (uint32_t i = 0; i < profile->objects->len; i++)
        g_hash_table_add(object_set, profile->objects->pdata[i]);
    g_autoptr(GHashTable) region_by_name = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < profile->regions->len; i++) {
        struct profile_region *region = profile->regions->pdata[i];
        g_hash_table_insert(region_by_name, (void *)region->name, region);
    }
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GPtrArray) inlined_calls = member_of(document, "inlined") ? g_ptr_array_new() : NULL;
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    struct loader loader = {
        .profile = profile,
        .path = path,
        .object_set = object_set,
        .region_by_name = region_by_name,
        .objects = objects,
        .sources = sources,
        .functions = functions,
        .inlined_calls = inlined_calls,
        .blocks = blocks,
        .regions = regions,
        .thread = NO_THREAD,
        .has_parts = json_is_true(member_of(document, "parts")),
        .buffers = buffers,
    };
    return load_members(&loader, document, error);
}
