/* Reads what a saved profile has from --cache-sim, --call-graph and --per-call. */
#include "loader.h"

#include "tracer/calls.h"

static bool get_small(const json_t *item, const char *member, uint32_t most, uint32_t *value)
{
    uint64_t number = 0;
    bool ok = add_number(item, member, most, &number);
    *value = (uint32_t)number;
    return ok;
}

bool load_collection(const json_t *run, struct collection *collected)
{
    const json_t *model = member_of(run, "cache_sim");
    collected->cache_sim = model != NULL;
    collected->call_graph = json_is_true(member_of(run, "call_graph"));
    collected->per_call = json_is_true(member_of(run, "per_call"));
    collected->lanes = json_is_true(member_of(run, "lanes"));
    for (size_t i = 0; model && i < CACHE_LEVELS; i++) {
        const json_t *item = member_of(model, cache_names[i]);
        struct cache_geometry *cache = &collected->caches[i];
        if (!get_small(item, "size", UINT32_MAX, &cache->size) ||
            !get_small(item, "ways", UINT32_MAX, &cache->ways) ||
            !get_small(item, "line", UINT32_MAX, &cache->line))
            return false;
    }
    for (size_t i = 0; model && i < COST_COUNT; i++)
        if (!get_small(member_of(model, "costs"), cost_names[i], COST_MOST_CYCLES,
                       &collected->costs[i]))
            return false;
    const json_t *machine = member_of(run, "machine");
    collected->has_machine = machine != NULL;
    return !machine || (model && machine_from_json(machine, &collected->machine, NULL));
}

bool load_spread(struct loader *loader, const json_t *item, struct profile_region *region)
{
    if (!item)
        return true;
    uint64_t min = 0;
    uint64_t max = 0;
    uint32_t bits;
    if (!add_number(item, "min", INT64_MAX, &min) || !add_number(item, "max", INT64_MAX, &max) ||
        !get_small(item, "bits", SPREAD_EXACT_BITS, &bits) || bits == 0 || min > max)
        return false;
    struct spread *spread = region_spread(region);
    spread_coarsen(spread, bits);
    struct column_reader values = column_named(loader, item, "value");
    struct column_reader calls = column_named(loader, item, "calls");
    for (size_t i = 0; i == 0 || column_has_more(&values); i++) {
        uint64_t value = column_get(&values);
        uint64_t count = column_get(&calls);
        if (i == SPREAD_MOST_BINS || value > max || count == 0 || count > INT64_MAX - spread->calls)
            return false;
        spread_add(spread, i == 0 ? min : MAX(value, min), count);
    }
    spread->max = MAX(spread->max, max);
    return column_is_spent(&values) && column_is_spent(&calls);
}

static bool get_block(const struct loader *loader, uint64_t index, uint32_t *block)
{
    if (index >= loader->blocks->len)
        return false;
    *block = ((const struct block *)loader->blocks->pdata[index])->index;
    return true;
}

static bool counts_fit(const struct call_counts *counts)
{
    return (counts->calls | counts->inclusive | counts->outermost) <= INT64_MAX;
}

static struct column_reader region_column(struct loader *loader, const json_t *columns)
{
    return loader->has_parts ? column_named(loader, columns, "region") : column_open(NULL, 0);
}

static bool get_region(const struct loader *loader, struct column_reader *regions, uint32_t *region)
{
    return loader_region(loader, loader->has_parts ? column_get(regions) : 0, region);
}

bool load_calls(struct loader *loader, const json_t *columns)
{
    if (!columns)
        return true;
    struct column_reader sites = column_named(loader, columns, "site");
    struct column_reader targets = column_named(loader, columns, "target");
    struct column_reader calls = column_named(loader, columns, "calls");
    struct column_reader inclusive = column_named(loader, columns, "inclusive");
    struct column_reader outermost = column_named(loader, columns, "outermost");
    struct column_reader regions = region_column(loader, columns);
    while (column_has_more(&sites)) {
        uint32_t region;
        if (!get_region(loader, &regions, &region))
            return false;
        uint64_t site = column_get(&sites);
        struct stored_call call = {
            .site = NO_CALL_SITE,
            .region = store_region(loader->profile, region),
            .counts = {column_get(&calls), column_get(&inclusive), column_get(&outermost)},
        };
        if ((site && !get_block(loader, site - 1, &call.site)) ||
            !get_block(loader, column_get(&targets), &call.target) || !counts_fit(&call.counts) ||
            !counts_fit(store_add_calls(loader->profile, &call)))
            return false;
    }
    return column_is_spent(&sites) && column_is_spent(&targets) && column_is_spent(&calls) &&
           column_is_spent(&inclusive) && column_is_spent(&outermost) && column_is_spent(&regions);
}

bool load_stacks(struct loader *loader, const json_t *columns)
{
    if (!columns)
        return true;
    struct profile *profile = loader->profile;
    struct column_reader parents = column_named(loader, columns, "parent");
    struct column_reader functions = column_named(loader, columns, "function");
    struct column_reader instructions = column_named(loader, columns, "instructions");
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(uint32_t));
    struct column_reader regions = region_column(loader, columns);
    uint64_t total = 0;
    while (column_has_more(&parents)) {
        uint64_t parent = column_get(&parents);
        uint64_t function = column_get(&functions);
        uint64_t self = column_get(&instructions);
        uint32_t region;
        if (!get_region(loader, &regions, &region) || parent > indexes->len ||
            function > loader->functions->len || self > INT64_MAX - total)
            return false;
        total += self;
        uint32_t outer = parent ? g_array_index(indexes, uint32_t, parent - 1) : NO_STACK;
        if (parent && ((const struct stored_stack *)profile->stacks->pdata[outer])->region !=
                          store_region(profile, region))
            return false;
        uint32_t index = profile_count_stack(
            profile, region, outer, function ? loader->functions->pdata[function - 1] : NULL, self);
        if (((const struct stored_stack *)profile->stacks->pdata[index])->depth >= STACK_MOST_DEPTH)
            return false;
        g_array_append_val(indexes, index);
    }
    return column_is_spent(&parents) && column_is_spent(&functions) &&
           column_is_spent(&instructions) && column_is_spent(&regions);
}
