/* A machine's figures as JSON. One list of them serves for writing, reading and checking. */
#include "tracer/machine.h"

#include "members.h"

#include "tracer/events.h"

#include <math.h>

const char *const tier_names[TIER_COUNT] = {"D1", "L2", "LL", "memory"};

const char *const work_names[WORK_COUNT] = {
    [WORK_MOVE] = "move",
    [WORK_INTEGER] = "integer",
    [WORK_MULTIPLY] = "multiply",
    [WORK_DIVIDE] = "divide",
    [WORK_VECTOR] = "vector",
    [WORK_FLOAT_ADD] = "float_add",
    [WORK_FLOAT_MULTIPLY] = "float_multiply",
    [WORK_FUSED] = "fused",
    [WORK_FLOAT_DIVIDE] = "float_divide",
    [WORK_SQUARE_ROOT] = "square_root",
    [WORK_X87] = "x87",
    [WORK_LOCKED] = "locked",
    [WORK_STRING] = "string",
    [WORK_GATHER] = "gather",
    [WORK_SYSTEM_CALL] = "system_call",
};

struct range {
    double least, most;
    bool is_whole; /* else it is kept in hundredths */
    bool is_optional;
};

static const struct range cycles = {.most = COST_MOST_CYCLES};
static const struct range rate = {.least = 0.01, .most = 10000};
static const struct range optional_rate = {.least = 0.01, .most = 10000, .is_optional = true};
static const struct range amount = {.least = 1, .most = 1U << 31, .is_whole = true};
static const struct range window = {.least = 1, .most = MACHINE_MOST_WINDOW, .is_whole = true};
static const struct range streams = {.most = MACHINE_MOST_STREAMS, .is_whole = true};

struct figure {
    const char *path[4]; /* the members that lead to it, and NULL */
    uint32_t *value;
    const struct range *range;
};

struct figures {
    struct figure list[sizeof(struct machine_model) / sizeof(uint32_t)];
    size_t count;
};

#define ADD(figures, value, range, ...)                                                            \
    (NEXT_IN((figures)->list, (figures)->count) =                                                  \
         (struct figure){{__VA_ARGS__}, &(value), &(range)})

static void list_geometry(struct figures *figures, const char *name, struct cache_geometry *cache)
{
    ADD(figures, cache->size, amount, "caches", name, "size");
    ADD(figures, cache->ways, amount, "caches", name, "ways");
    ADD(figures, cache->line, amount, "caches", name, "line");
}

static void list_figures(struct figures *figures, struct machine_model *machine)
{
    figures->count = 0;
    list_geometry(figures, cache_names[CACHE_I1], &machine->caches[CACHE_I1]);
    for (enum tier tier = 0; tier < TIER_MEMORY; tier++) {
        const char *name = tier_names[tier];
        list_geometry(figures, name, (struct cache_geometry *)machine_cache(machine, tier));
        ADD(figures, machine->tiers[tier].latency, cycles, "caches", name, "latency");
        ADD(figures, machine->tiers[tier].bytes_per_cycle, rate, "caches", name, "bytes_per_cycle");
    }
    ADD(figures, machine->tiers[TIER_MEMORY].latency, cycles, "memory", "latency");
    ADD(figures, machine->tiers[TIER_MEMORY].bytes_per_cycle, rate, "memory", "bytes_per_cycle");
    ADD(figures, machine->streams, streams, "prefetched_streams");
    ADD(figures, machine->window, window, "window");
    ADD(figures, machine->instructions_per_cycle, rate, "instructions_per_cycle");
    ADD(figures, machine->loads_per_cycle, rate, "loads_per_cycle");
    ADD(figures, machine->stores_per_cycle, rate, "stores_per_cycle");
    ADD(figures, machine->store_to_load, cycles, "store_to_load");
    ADD(figures, machine->taken_branch, cycles, "taken_branch");
    ADD(figures, machine->branch_miss, cycles, "branch_miss");
    for (enum width width = 0; width < WIDTH_NONE; width++)
        ADD(figures, machine->peak_flops[width], *(width > WIDTH_128 ? &optional_rate : &rate),
            "peak_flops", width_name(width));
    for (enum work work = 0; work < WORK_COUNT; work++) {
        const char *name = work_names[work];
        ADD(figures, machine->work[work].latency, cycles, "instructions", name, "latency");
        ADD(figures, machine->work[work].interval, cycles, "instructions", name, "interval");
    }
}

double machine_peak_flops(const struct machine_model *machine, size_t width)
{
    while (width > 0 && !machine->peak_flops[width])
        width--;
    return from_hundredths(machine->peak_flops[width]);
}

static void write_figure(json_t *object, const struct figure *figure)
{
    const char *const *name = figure->path;
    for (; name[1]; name++) {
        if (!member_of(object, *name))
            json_object_set_new(object, *name, json_object());
        object = member_of(object, *name);
    }
    json_object_set_new(object, *name,
                        figure->range->is_whole ? json_integer(*figure->value)
                                                : json_real(from_hundredths(*figure->value)));
}

json_t *machine_to_json(const struct machine_model *machine)
{
    struct machine_model copy = *machine;
    struct figures figures;
    list_figures(&figures, &copy);
    json_t *object = json_object();
    for (const struct figure *each = figures.list; each < figures.list + figures.count; each++)
        if (*each->value || !each->range->is_optional)
            write_figure(object, each);
    return object;
}

static bool read_figure(const json_t *item, const struct figure *figure, GError **error)
{
    const struct range *range = figure->range;
    for (const char *const *name = figure->path; *name; name++)
        item = member_of(item, *name);
    double number = json_number_value(item);
    if (json_is_number(item) && number >= range->least && number <= range->most &&
        (!range->is_whole || number == floor(number))) {
        *figure->value = (uint32_t)lround(range->is_whole ? number : number * 100);
        return true;
    }
    if (!item && range->is_optional)
        return true;
    g_autofree char *name = g_strjoinv(".", (char **)figure->path);
    if (!item)
        return fail(error, "%s is missing", name);
    char *found = json_dumps(item, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fail(error, "%s must be a %snumber from %.10g to %.10g, not %.40s", name,
         range->is_whole ? "whole " : "", range->least, range->most, found);
    free(found);
    return false;
}

bool machine_from_json(const json_t *object, struct machine_model *machine, GError **error)
{
    *machine = (struct machine_model){0};
    struct figures figures;
    list_figures(&figures, machine);
    for (size_t i = 0; i < figures.count; i++)
        if (!read_figure(object, &figures.list[i], error))
            return false;
    return true;
}
