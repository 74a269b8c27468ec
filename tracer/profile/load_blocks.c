/* Reads a saved profile's code, with each instruction's function, line and inlined calls. */
#include "loader.h"

#include <string.h>

enum block_column {
    OBJECT,
    ADDRESS,
    SIZE,
    LENGTH,
    CODE,
    FUNCTION,
    SOURCE,
    LINE,
    INLINED,
    COLUMN_COUNT
};

struct block_reader {
    struct loader *loader;
    struct column_reader columns[COLUMN_COUNT];
    GArray *function_indexes, *places, *inlined_indexes; /* of the block in hand */
};

struct column_reader loader_column(struct loader *loader, const json_t *text)
{
    if (!json_is_string(text))
        return (struct column_reader){.overrun = true};
    size_t size = 0;
    uint8_t *bytes = g_base64_decode(json_string_value(text), &size);
    g_ptr_array_add(loader->buffers, bytes);
    return column_open(bytes, size);
}

struct column_reader column_named(struct loader *loader, const json_t *columns, const char *name)
{
    return loader_column(loader, member_of(columns, name));
}

bool column_is_spent(const struct column_reader *reader)
{
    return reader->next == reader->end && !reader->overrun;
}

static bool read_inlined_names(const struct loader *loader, const json_t *texts, GPtrArray *names)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        g_autofree char *name = document_raw_text(json_array_get(texts, i));
        if (!name)
            return false;
        g_ptr_array_add(names, (void *)store_intern(loader->profile, name));
    }
    return json_is_array(texts);
}

bool load_inlined(struct loader *loader, const json_t *columns)
{
    GPtrArray *calls = loader->inlined_calls;
    if (!calls)
        return true;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    if (!read_inlined_names(loader, member_of(columns, "names"), texts))
        return false;
    struct column_reader names = column_named(loader, columns, "name");
    struct column_reader outers = column_named(loader, columns, "outer");
    struct column_reader sources = column_named(loader, columns, "source");
    struct column_reader lines = column_named(loader, columns, "line");
    while (column_has_more(&names)) {
        uint64_t name = column_get(&names), outer = column_get(&outers);
        uint64_t source = column_get(&sources), line = column_get(&lines);
        if (name >= texts->len || outer > calls->len || source > loader->sources->len ||
            line > UINT32_MAX)
            return false;
        struct profile_inlined like = {
            .name = texts->pdata[name],
            .site = {source ? loader->sources->pdata[source - 1] : NULL, (uint32_t)line},
            .outer = outer ? calls->pdata[outer - 1] : NULL,
        };
        if (like.outer && like.outer->depth == INLINING_MOST_DEPTH)
            return false;
        g_ptr_array_add(calls, (void *)store_add_inlined(loader->profile, &like));
    }
    return column_is_spent(&names) && column_is_spent(&outers) && column_is_spent(&sources) &&
           column_is_spent(&lines);
}

static bool read_code(struct block_reader *reader, struct block *block)
{
    const GPtrArray *objects = reader->loader->objects;
    struct column_reader *code = &reader->columns[CODE];
    uint64_t object = column_get(&reader->columns[OBJECT]);
    uint64_t size = column_get(&reader->columns[SIZE]);
    if (object >= objects->len || code->overrun || size > (size_t)(code->end - code->next))
        return false;
    *block = (struct block){
        .object = ((const struct profile_object *)objects->pdata[object])->index,
        .address = column_get(&reader->columns[ADDRESS]),
        .size = (uint32_t)size,
        .bytes = code->next,
    };
    code->next += size;
    return true;
}

static bool read_names(struct block_reader *reader, uint32_t length)
{
    const GPtrArray *functions = reader->loader->functions;
    const GPtrArray *sources = reader->loader->sources;
    g_array_set_size(reader->function_indexes, length);
    g_array_set_size(reader->places, length);
    for (uint32_t i = 0; i < length; i++) {
        uint64_t function = column_get(&reader->columns[FUNCTION]);
        uint64_t source = column_get(&reader->columns[SOURCE]);
        uint64_t line = column_get(&reader->columns[LINE]);
        if (function >= functions->len || source > sources->len || line > UINT32_MAX)
            return false;
        g_array_index(reader->function_indexes, uint32_t, i) =
            ((const struct profile_function *)functions->pdata[function])->index;
        g_array_index(reader->places, struct place, i) = (struct place){
            source ? ((const struct profile_source *)sources->pdata[source - 1])->index + 1 : 0,
            (uint32_t)line};
    }
    return true;
}

static bool read_inlined_indexes(struct block_reader *reader, uint32_t length)
{
    const GPtrArray *calls = reader->loader->inlined_calls;
    g_array_set_size(reader->inlined_indexes, length);
    for (uint32_t i = 0; i < length; i++) {
        uint64_t call = calls ? column_get(&reader->columns[INLINED]) : 0;
        if (call && call > calls->len)
            return false;
        g_array_index(reader->inlined_indexes, uint32_t, i) =
            call ? ((const struct profile_inlined *)calls->pdata[call - 1])->index + 1 : 0;
    }
    return true;
}

/* Two builds of a program can have the same code at the same address under different names. */
static bool has_same_names(const struct block_reader *reader, const struct block *block)
{
    const struct profile *profile = reader->loader->profile;
    uint32_t length = reader->places->len;
    return store_block_length(profile, block) == length &&
           memcmp(&g_array_index(profile->function_indexes, uint32_t, block->first),
                  reader->function_indexes->data, length * sizeof(uint32_t)) == 0 &&
           memcmp(&g_array_index(profile->places, struct place, block->first), reader->places->data,
                  length * sizeof(struct place)) == 0 &&
           memcmp(&g_array_index(profile->inlined_indexes, uint32_t, block->first),
                  reader->inlined_indexes->data, length * sizeof(uint32_t)) == 0;
}

static struct block *append_block(const struct block_reader *reader, const struct block *like)
{
    struct profile *profile = reader->loader->profile;
    uint32_t length = reader->places->len;
    struct block *block = store_append_block(profile, like);
    store_fill_forms(profile);
    g_array_append_vals(profile->function_indexes, reader->function_indexes->data, length);
    g_array_append_vals(profile->places, reader->places->data, length);
    g_array_append_vals(profile->inlined_indexes, reader->inlined_indexes->data, length);
    profile->named_blocks = profile->placed_blocks = profile->inlined_blocks = profile->blocks->len;
    if (store_block_length(profile, block) == length)
        return block;
    reader->loader->lacks_decoder = form_is_stand_in(
        g_array_index(profile->forms, const struct instruction_form *, profile->forms->len - 1));
    return NULL;
}

static bool read_block(struct block_reader *reader)
{
    struct block like;
    uint64_t length = column_get(&reader->columns[LENGTH]);
    if (!read_code(reader, &like) || length == 0 || length > like.size ||
        !read_names(reader, (uint32_t)length) || !read_inlined_indexes(reader, (uint32_t)length))
        return false;
    struct block *block = store_find_block(reader->loader->profile, &like);
    if (!block || !has_same_names(reader, block))
        block = append_block(reader, &like);
    g_ptr_array_add(reader->loader->blocks, block);
    return block != NULL;
}

bool load_blocks(struct loader *loader, const json_t *columns)
{
    static const char *const names[COLUMN_COUNT] = {"object",   "address", "size", "length", "code",
                                                    "function", "source",  "line", "inlined"};
    g_autoptr(GArray) function_indexes = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
    g_autoptr(GArray) inlined_indexes = g_array_new(false, false, sizeof(uint32_t));
    struct block_reader reader = {.loader = loader,
                                  .function_indexes = function_indexes,
                                  .places = places,
                                  .inlined_indexes = inlined_indexes};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (i != INLINED || loader->inlined_calls)
            reader.columns[i] = column_named(loader, columns, names[i]);

    while (column_has_more(&reader.columns[OBJECT]))
        if (!read_block(&reader))
            return false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (!column_is_spent(&reader.columns[i]))
            return false;
    return true;
}
