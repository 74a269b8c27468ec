#include "tracer/table.h"

#include "tracer/choice.h"
#include "tracer/nesting.h"

#include <string.h>

const char *const key_names[KEY_COUNT] = {
    [KEY_MNEMONIC] = "mnemonic", [KEY_FUNCTION] = "function", [KEY_OBJECT] = "object",
    [KEY_FILE] = "file",         [KEY_LINE] = "line",         [KEY_ADDRESS] = "address",
    [KEY_ISA] = "isa",           [KEY_CATEGORY] = "category", [KEY_WIDTH] = "width",
    [KEY_THREAD] = "thread",     [KEY_PROCESS] = "process",   [KEY_INLINED] = "inlined",
    [KEY_LOOP] = "loop",         [KEY_REGION] = "region",
};

static const unsigned key_needs[KEY_COUNT] = {
    [KEY_FUNCTION] = WALK_FUNCTIONS,       [KEY_FILE] = WALK_LINES,
    [KEY_LINE] = WALK_LINES | WALK_MERGED, [KEY_ADDRESS] = WALK_FUNCTIONS,
    [KEY_THREAD] = WALK_BY_THREAD,         [KEY_PROCESS] = WALK_BY_PROCESS,
    [KEY_REGION] = WALK_BY_REGION,         [KEY_INLINED] = WALK_FUNCTIONS | WALK_INLINED,
};

bool key_parse(const char *name, enum key *key, GError **error)
{
    int found = choose("key", name, key_names, KEY_COUNT, sizeof *key_names, error);
    if (found >= 0)
        *key = (enum key)found;
    return found >= 0;
}

bool grouping_has(const struct grouping *grouping, enum key key)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->keys[i] == key)
            return true;
    return false;
}

bool grouping_suits(const struct grouping *grouping, enum event event)
{
    if (event_types[event].source != SOURCE_CALL_GRAPH || grouping_has(grouping, KEY_ADDRESS))
        return true;
    return (grouping_has(grouping, KEY_FUNCTION) || grouping_has(grouping, KEY_LINE)) &&
           !grouping_has(grouping, KEY_MNEMONIC) && !grouping_has(grouping, KEY_ISA) &&
           !grouping_has(grouping, KEY_CATEGORY) && !grouping_has(grouping, KEY_WIDTH);
}

static void set_key(struct row_key *row, enum key key, const struct counted_instruction *from)
{
    switch (key) {
    case KEY_MNEMONIC:
        row->mnemonic = from->form->traits.mnemonic;
        break;
    case KEY_ADDRESS:
        row->address = from->address;
        row->length = from->form->length;
        memcpy(row->bytes, from->bytes, row->length);
        row->function = from->function->name;
        G_GNUC_FALLTHROUGH;
    case KEY_OBJECT:
        row->object = from->object->name;
        row->object_path = from->object->path;
        break;
    case KEY_FUNCTION:
        row->function = from->function->name;
        break;
    case KEY_LINE:
        row->line = from->line;
        G_GNUC_FALLTHROUGH;
    case KEY_FILE:
        row->file = from->source ? from->source->path : NULL;
        break;
    case KEY_INLINED:
        row->inlined = from->inlined ? from->inlined->name : from->function->name;
        break;
    case KEY_REGION:
        row->region = from->region ? from->region->name : NULL;
        break;
    case KEY_LOOP: /* set_loop has done it, before the keys that overrule it */
        break;
    case KEY_ISA:
        row->isa = from->form->traits.isa;
        break;
    case KEY_CATEGORY:
        row->category = from->form->traits.category;
        break;
    case KEY_WIDTH:
        row->width = instruction_width(from->form);
        break;
    case KEY_THREAD:
        row->thread = from->thread;
        G_GNUC_FALLTHROUGH;
    default:
        row->process = from->process;
    }
}

static void set_loop(struct row_key *row, const struct table *table,
                     const struct counted_instruction *from)
{
    row->loop = loops_around(table->loops, from);
    row->function = row->loop->function ? row->loop->function->name : row->loop->name;
    if (grouping_has(&table->grouping, KEY_FILE))
        return;
    struct source_place place = loops_place(table->loops, row->loop);
    row->file = place.source ? place.source->path : NULL;
    row->line = place.line;
}

static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

/* Strings are interned and the structure has no padding, so keys compare as plain words. */
enum { KEY_WORDS = 16 };
G_STATIC_ASSERT(sizeof(struct row_key) == KEY_WORDS * sizeof(uint64_t));

guint row_key_hash(const void *key)
{
    uint64_t words[KEY_WORDS];
    memcpy(words, key, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < KEY_WORDS; i++)
        hash += words[i] * (golden_ratio * (2 * i + 1));
    return (guint)(hash >> 32);
}

gboolean row_key_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct row_key)) == 0;
}

void row_add(struct row *sum, const struct row *more)
{
    events_add(&sum->events, &more->events);
    sum->runs = MAX(sum->runs, more->runs);
    sum->entries += more->entries;
    sum->iterations += more->iterations;
}

/* Building and hashing a key is most of a table's cost. In the usual views the row follows from the
 * instruction's mnemonic, function, inlined call and loop, and a small cache on those saves it. */
enum {
    CACHE_BITS = 9,
    CACHED_KEYS =
        1 << KEY_MNEMONIC | 1 << KEY_FUNCTION | 1 << KEY_OBJECT | 1 << KEY_INLINED | 1 << KEY_LOOP,
};

struct cached_row {
    const void *what, *where, *inlined, *loop;
    struct row *row;
};

struct builder {
    struct table *table;
    const struct mnemonic_filter *filter;
    unsigned keys;  /* a bit for each */
    bool has_calls; /* its rows can show the call graph's events */
    uint64_t selected_calls;
    GHashTable *rows;      /* a row starts with its key */
    GHashTable *functions; /* each row's set of them, where `inclusive` may have several */
    struct cached_row cache[1 << CACHE_BITS];
};

static struct row *find_row(struct builder *builder, const struct counted_instruction *instruction)
{
    const struct grouping *grouping = &builder->table->grouping;
    struct row_key key = {0};
    if (builder->table->loops)
        set_loop(&key, builder->table, instruction);
    for (size_t i = 0; i < grouping->count; i++)
        set_key(&key, grouping->keys[i], instruction);
    struct row *row = g_hash_table_lookup(builder->rows, &key);
    if (!row) {
        row = g_new0(struct row, 1);
        row->key = key;
        row->entries = key.loop ? key.loop->entries : 0;
        row->iterations = key.loop ? key.loop->iterations : 0;
        g_hash_table_add(builder->rows, row);
        g_ptr_array_add(builder->table->rows, row);
    }
    return row;
}

static inline struct cached_row cache_key(const struct builder *builder,
                                          const struct counted_instruction *instruction,
                                          const struct loop *loop)
{
    const void *where = instruction->object;
    if (builder->keys & (1 << KEY_FUNCTION | 1 << KEY_INLINED))
        where = instruction->function;
    return (struct cached_row){
        builder->keys & 1 << KEY_MNEMONIC ? instruction->form->traits.mnemonic : NULL, where,
        instruction->inlined, loop, NULL};
}

static inline struct cached_row *cache_slot(struct builder *builder, const struct cached_row *key)
{
    uint64_t sum = (uintptr_t)key->what + (uintptr_t)key->where + (uintptr_t)key->inlined +
                   (uintptr_t)key->loop;
    return &builder->cache[sum * golden_ratio >> (64 - CACHE_BITS)];
}

static inline bool has_key(const struct cached_row *cached, const struct cached_row *key)
{
    return cached->what == key->what && cached->where == key->where &&
           cached->inlined == key->inlined && cached->loop == key->loop;
}

static struct row *find_cached_row(struct builder *builder,
                                   const struct counted_instruction *instruction)
{
    struct loops *loops = builder->table->loops;
    struct cached_row key =
        cache_key(builder, instruction, loops ? loops_around(loops, instruction) : NULL);
    struct cached_row *cached = cache_slot(builder, &key);
    if (!has_key(cached, &key)) {
        key.row = find_row(builder, instruction);
        *cached = key;
    }
    return cached->row;
}

static void note_function(GHashTable *functions, struct row *row,
                          const struct profile_function *function)
{
    GHashTable *own = g_hash_table_lookup(functions, row);
    if (!own) {
        own = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(functions, row, own);
    }
    g_hash_table_add(own, (void *)function);
}

static struct row *row_of(struct builder *builder, const struct counted_instruction *instruction)
{
    struct row *row = builder->keys & ~CACHED_KEYS ? find_row(builder, instruction)
                                                   : find_cached_row(builder, instruction);
    if (builder->functions)
        note_function(builder->functions, row, instruction->function);
    return row;
}

static void limit_inclusive(struct profile *profile, GHashTable *functions)
{
    struct nesting *nesting = nesting_new(profile);
    GHashTableIter rows;
    g_hash_table_iter_init(&rows, functions);
    for (void *row, *own; g_hash_table_iter_next(&rows, &row, &own);)
        nesting_limit(nesting, own, &((struct row *)row)->events.count[EVENT_INCLUSIVE]);
    nesting_free(nesting);
}

/* A function's calls and inclusive count are the same whichever instructions are selected. */
static void add_unselected(struct builder *builder, const struct counted_instruction *instruction)
{
    events_add_instruction(&builder->table->whole, instruction);
    if (!builder->has_calls)
        return;
    struct events events = {0};
    events_add_instruction(&events, instruction);
    uint64_t *count = row_of(builder, instruction)->events.count;
    count[EVENT_CALLS] += events.count[EVENT_CALLS];
    count[EVENT_INCLUSIVE] += events.count[EVENT_INCLUSIVE];
}

static void add_to_row(struct builder *builder, struct row *row,
                       const struct counted_instruction *instruction)
{
    builder->selected_calls += instruction->extras.count[EXTRA_CALLS];
    row->runs = MAX(row->runs, instruction->counts.runs);
    events_add_instruction(&row->events, instruction);
}

G_GNUC_NO_INLINE static void add_instruction(const struct counted_instruction *instruction,
                                             void *context)
{
    struct builder *builder = context;
    if (instruction_is_selected(instruction, builder->filter))
        add_to_row(builder, row_of(builder, instruction), instruction);
    else
        add_unselected(builder, instruction);
}

/* The same with fewer checks, for a table that needs nothing but the cache of rows. */
static void add_to_cached_row(const struct counted_instruction *instruction, void *context)
{
    struct builder *builder = context;
    struct cached_row key = cache_key(builder, instruction, NULL);
    const struct cached_row *cached = cache_slot(builder, &key);
    if (has_key(cached, &key))
        add_to_row(builder, cached->row, instruction);
    else
        add_instruction(instruction, builder);
}

struct table *table_new(struct profile *profile, const struct grouping *grouping,
                        const struct mnemonic_filter *filter)
{
    struct table *table = g_new0(struct table, 1);
    table->grouping = *grouping;
    table->rows = g_ptr_array_new_with_free_func(g_free);
    table->loops = grouping_has(grouping, KEY_LOOP) ? loops_new(profile) : NULL;

    g_autoptr(GHashTable) rows = g_hash_table_new(row_key_hash, row_key_equal);
    struct builder builder = {.table = table, .filter = filter, .rows = rows};
    unsigned flags = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        builder.keys |= 1U << grouping->keys[i];
        flags |= key_needs[grouping->keys[i]];
    }
    builder.has_calls =
        profile_has_event(profile, EVENT_CALLS) && grouping_suits(grouping, EVENT_CALLS);
    if (builder.has_calls && !grouping_has(grouping, KEY_ADDRESS)) {
        builder.functions =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
        flags |= WALK_FUNCTIONS;
    }
    bool is_simple =
        !filter && !table->loops && !builder.functions && !(builder.keys & ~CACHED_KEYS);
    profile_walk(profile, flags, is_simple ? add_to_cached_row : add_instruction, &builder);
    if (builder.functions) {
        limit_inclusive(profile, builder.functions);
        g_hash_table_unref(builder.functions);
    }
    for (uint32_t i = table->rows->len; filter && builder.has_calls && i-- > 0;)
        if (((const struct row *)table->rows->pdata[i])->runs == 0)
            g_ptr_array_remove_index_fast(table->rows, i);

    for (uint32_t i = 0; i < table->rows->len; i++)
        events_add(&table->totals, &((const struct row *)table->rows->pdata[i])->events);
    uint64_t all_calls = table->whole.count[EVENT_CALLS] + builder.selected_calls;
    events_add(&table->whole, &table->totals);
    table->whole.count[EVENT_CALLS] = all_calls;
    if (profile_has_event(profile, EVENT_INCLUSIVE)) {
        table->totals.count[EVENT_INCLUSIVE] = table->totals.count[EVENT_INSTRUCTIONS];
        table->whole.count[EVENT_INCLUSIVE] = table->whole.count[EVENT_INSTRUCTIONS];
    }
    return table;
}

static int compare_names(const char *a, const char *b)
{
    return a == b ? 0 : g_strcmp0(a, b);
}

/* A comparison's rows have no loop, only its place. */
static int compare_loops(const struct row_key *a, const struct row_key *b)
{
    if (a->loop && b->loop)
        return compare_names(a->loop->name, b->loop->name);
    int result = compare_names(a->function, b->function);
    if (!result)
        result = compare_names(a->file, b->file);
    return result ? result : COMPARE(a->line, b->line);
}

static int compare_key(enum key key, const struct row_key *a, const struct row_key *b)
{
    switch (key) {
    case KEY_MNEMONIC:
        return compare_names(a->mnemonic, b->mnemonic);
    case KEY_FUNCTION:
        return compare_names(a->function, b->function);
    case KEY_OBJECT:
    case KEY_ADDRESS:
        return a->object_path != b->object_path ? compare_names(a->object_path, b->object_path)
                                                : COMPARE(a->address, b->address);
    case KEY_FILE:
    case KEY_LINE:
        return a->file != b->file ? compare_names(a->file, b->file) : COMPARE(a->line, b->line);
    case KEY_ISA:
        return compare_names(a->isa, b->isa);
    case KEY_CATEGORY:
        return compare_names(a->category, b->category);
    case KEY_WIDTH:
        return COMPARE(a->width, b->width);
    case KEY_INLINED:
        return compare_names(a->inlined, b->inlined);
    case KEY_REGION:
        return compare_names(a->region, b->region);
    case KEY_LOOP:
        return compare_loops(a, b);
    case KEY_THREAD:
        return COMPARE(a->thread->index, b->thread->index);
    default:
        return COMPARE(a->process->index, b->process->index);
    }
}

int row_key_compare(const struct grouping *grouping, const struct row_key *a,
                    const struct row_key *b)
{
    int result = 0;
    for (size_t i = 0; !result && i < grouping->count; i++)
        result = compare_key(grouping->keys[i], a, b);
    return result;
}

struct order {
    const struct grouping *grouping;
    enum event event;
};

static int compare_rows(const void *one, const void *other, void *context)
{
    const struct order *order = context;
    const struct row *a = *(struct row *const *)one;
    const struct row *b = *(struct row *const *)other;
    int result = COMPARE(b->events.count[order->event], a->events.count[order->event]);
    if (!result)
        result = COMPARE(b->events.count[EVENT_INSTRUCTIONS], a->events.count[EVENT_INSTRUCTIONS]);
    return result ? result : row_key_compare(order->grouping, &a->key, &b->key);
}

void table_sort(struct table *table, enum event event)
{
    struct order order = {&table->grouping, event};
    g_ptr_array_sort_with_data(table->rows, compare_rows, &order);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->rows);
    loops_free(table->loops);
    g_free(table);
}
