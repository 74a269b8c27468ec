#include "targets.h"
#include "core.h"
#include "hooks.h"
#include "tracer/profile.h"

#include <string.h>

enum { SUGGESTIONS = 5 };

static const struct mark {
    uint8_t bytes[MARK_LENGTH];
    enum hook_kind kind;
    uint32_t ebx;
} marks[] = {
    /* optally.h: nopl with a displacement that spells OPT1 or OPT0 */
    {{0x0f, 0x1f, 0x84, 0x00, 'O', 'P', 'T', '1'}, HOOK_START_MARK, 0},
    {{0x0f, 0x1f, 0x84, 0x00, 'O', 'P', 'T', '0'}, HOOK_STOP_MARK, 0},
    /* SSC: mov $tag, %ebx; fs addr32 nop */
    {{0xbb, 0x11, 0x01, 0x00, 0x00, 0x64, 0x67, 0x90}, HOOK_START_MARK, 0x111},
    {{0xbb, 0x22, 0x02, 0x00, 0x00, 0x64, 0x67, 0x90}, HOOK_STOP_MARK, 0x222},
};

static void add_site(struct known_object *known, struct hook site)
{
    g_array_append_val(known->sites, site);
}

static void find_marks(struct engine *engine, struct known_object *known)
{
    size_t count = 0;
    const struct code_segment *segments = object_code(known->object, &count);
    for (const struct code_segment *segment = segments; segment < segments + count; segment++) {
        const uint8_t *end = segment->bytes + segment->size;
        for (const struct mark *mark = marks; mark < marks + G_N_ELEMENTS(marks); mark++) {
            for (const uint8_t *at = segment->bytes;
                 (at = memmem(at, (size_t)(end - at), mark->bytes, MARK_LENGTH)); at++) {
                add_site(known, (struct hook){segment->address + (size_t)(at - segment->bytes),
                                              mark->kind, .mark_ebx = mark->ebx});
                engine->regions.found_marks |= mark->kind == HOOK_START_MARK;
            }
        }
    }
}

void targets_note_entry(struct known_object *known, object_address address, uint32_t region)
{
    if (!known->entries)
        known->entries = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(known->entries, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(region + 1));
}

/* A report could not tell functions of one name apart, such as the versions of memcpy. */
static uint32_t region_named(struct engine *engine, const char *name)
{
    uint32_t region = GPOINTER_TO_UINT(g_hash_table_lookup(engine->regions.by_name, name)) - 1;
    if (region == NO_REGION) {
        region = regions_add(engine, name);
        g_hash_table_insert(engine->regions.by_name, g_strdup(name), GUINT_TO_POINTER(region + 1));
    }
    return region;
}

/* `regions` holds the object's regions so far by address, plus one. */
static void find_functions(struct engine *engine, struct known_object *known, struct target *target,
                           GHashTable *regions)
{
    g_autoptr(GArray) matches = object_match_functions(known->object, target->text);
    for (guint i = 0; i < matches->len; i++) {
        const struct function_match *match = &g_array_index(matches, struct function_match, i);
        void *key = GSIZE_TO_POINTER(match->function.start);
        uint32_t region = GPOINTER_TO_UINT(g_hash_table_lookup(regions, key)) - 1;
        if (region == NO_REGION) {
            region = region_named(engine, match->function.name);
            if (!match->is_ifunc)
                targets_note_entry(known, match->function.start, region);
            g_hash_table_insert(regions, key, GUINT_TO_POINTER(region + 1));
            add_site(known,
                     (struct hook){match->function.start,
                                   match->is_ifunc ? HOOK_RESOLVER : HOOK_CALL, .region = region});
        }
        g_array_append_val(target->regions, region);
        target->matched = true;
    }
    if (matches->len && object_inlines_function(known->object, target->text))
        engine_warn(engine,
                    "%s is also inlined in %s, and those copies are not counted; mark it "
                    "__attribute__((noinline)), or use --by line",
                    target->text, object_name(known->object));
}

static void find_location(struct engine *engine, struct known_object *known, struct target *target)
{
    GError *error = NULL;
    g_autoptr(GArray) addresses =
        object_locate(known->object, target->text, known == engine->main_program, &error);
    if (!addresses) {
        engine_abort(engine, error);
        return;
    }
    for (guint i = 0; i < addresses->len; i++) {
        add_site(known,
                 (struct hook){g_array_index(addresses, object_address, i),
                               .kinds = target->kind == TARGET_START ? HOOK_START : HOOK_STOP});
        target->matched = true;
    }
}

const GArray *targets_find_sites(struct engine *engine, struct known_object *known)
{
    if (known->sites)
        return known->sites;
    known->sites = g_array_new(false, false, sizeof(struct hook));
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < engine->regions.targets->len; i++) {
        struct target *target = &g_array_index(engine->regions.targets, struct target, i);
        if (target->kind == TARGET_FUNCTION)
            find_functions(engine, known, target, regions);
        else
            find_location(engine, known, target);
    }
    if (engine->options.scope.marks)
        find_marks(engine, known);
    object_address announcer = 0;
    if ((known == engine->main_program || g_str_has_prefix(object_name(known->object), "ld-")) &&
        object_find_symbol(known->object, "_dl_debug_state", &announcer))
        add_site(known, (struct hook){announcer, .kinds = HOOK_LOADER});
    return known->sites;
}

void targets_warn_of_unmatched(struct engine *engine)
{
    if (engine->regions.started)
        return;
    engine->regions.started = true;
    /* It says nothing about the counts, so it is no note in the profile. */
    for (guint i = 0; engine->options.warn && i < engine->regions.targets->len; i++) {
        const struct target *target = &g_array_index(engine->regions.targets, struct target, i);
        if (target->matched)
            continue;
        g_autofree char *message = g_strdup_printf(
            "nothing matches %s yet; looking on in libraries and programs that are loaded later",
            target->text);
        engine->options.warn(message, engine->options.context);
    }
}

struct nesting_search {
    struct engine *engine;
    GHashTable *entries; /* each object's, by its index in the profile */
};

static void note_if_nested(const struct counted_instruction *instruction, void *context)
{
    const struct nesting_search *search = context;
    GHashTable *entries =
        g_hash_table_lookup(search->entries, GUINT_TO_POINTER(instruction->object->index));
    void *found =
        entries ? g_hash_table_lookup(entries, GSIZE_TO_POINTER(instruction->address)) : NULL;
    struct region_counts *counts =
        found ? regions_counts(search->engine, GPOINTER_TO_UINT(found) - 1) : NULL;
    if (counts && !counts->calls)
        counts->ran_nested = true;
}

/* Inside a region nothing need watch for other functions: their counts give them away. */
static void find_nested_calls(struct engine *engine)
{
    bool any_uncalled = false;
    for (uint32_t region = 0; region < engine->regions.counts->len; region++)
        any_uncalled |= !regions_counts(engine, region)->calls;
    if (!any_uncalled)
        return;
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, engine->objects);
    for (struct known_object *known; g_hash_table_iter_next(&each, NULL, (void **)&known);)
        if (known)
            g_hash_table_insert(entries, GUINT_TO_POINTER(known->profile_index), known->entries);
    profile_walk(engine->profile, 0, note_if_nested, &(struct nesting_search){engine, entries});
    regions_publish(engine);
}

static void warn_if_never_opened(struct engine *engine, const struct target *target)
{
    bool nested = false;
    for (guint i = 0; i < target->regions->len; i++) {
        const struct region_counts *counts =
            regions_counts(engine, g_array_index(target->regions, uint32_t, i));
        if (counts->calls)
            return;
        nested |= counts->ran_nested;
    }
    if (nested)
        engine_warn(engine, "%s ran only inside another region, and is counted there",
                    target->text);
    else if (engine->options.scope.skip && engine->regions.calls_numbered)
        engine_warn(engine, "no call of %s was counted: --skip left out the first %lu of %lu calls",
                    target->text, MIN(engine->options.scope.skip, engine->regions.calls_numbered),
                    engine->regions.calls_numbered);
    else if (engine->regions.exhausted)
        engine_warn(engine, "%s was not called before --calls was used up", target->text);
    else
        engine_warn(engine, "%s was never called", target->text);
}

static bool explain_unmatched(struct engine *engine, const struct target *target, GError **error)
{
    if (target->kind != TARGET_FUNCTION && strchr(target->text, ':'))
        return fail(error, "no code is at %s; check the spelling, and for a line build with -g",
                    target->text);
    if (engine->main_program && object_inlines_function(engine->main_program->object, target->text))
        return fail(error,
                    "%s exists only inlined, so it has no calls to count; mark it "
                    "__attribute__((noinline)), or use --by line",
                    target->text);
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, engine->objects);
    for (struct known_object *known; g_hash_table_iter_next(&each, NULL, (void **)&known);)
        if (known && known->sites)
            g_ptr_array_insert(objects, known == engine->main_program ? 0 : -1, known->object);
    g_auto(GStrv) near = objects_suggest_functions(objects, target->text, SUGGESTIONS);
    g_autofree char *list = g_strjoinv(", ", near);
    const char *what = target->kind == TARGET_FUNCTION ? "function" : "symbol";
    if (*near)
        return fail(error, "no %s matches %s; did you mean %s?", what, target->text, list);
    return fail(error,
                "no %s matches %s; `--by function` without a scope lists those that run, and a "
                "stripped program has few names",
                what, target->text);
}

static const char *where_not_reached(const struct engine *engine)
{
    const struct scope *scope = &engine->options.scope;
    if (scope->skip)
        return " more often than --skip leaves out";
    return engine->regions.calls_numbered ? " outside another region" : "";
}

bool engine_check_scope(struct engine *engine, GError **error)
{
    const struct regions *regions = &engine->regions;
    const struct target *unmatched = NULL;
    find_nested_calls(engine);
    for (guint i = regions->targets->len; i-- > 0;)
        if (!g_array_index(regions->targets, struct target, i).matched)
            unmatched = &g_array_index(regions->targets, struct target, i);
    for (guint i = 0; i < regions->targets->len; i++) {
        const struct target *target = &g_array_index(regions->targets, struct target, i);
        if (target->matched && target->kind == TARGET_FUNCTION)
            warn_if_never_opened(engine, target);
        if (target->matched && target->kind == TARGET_START &&
            !regions_counts(engine, regions->range)->calls)
            engine_warn(engine, "counting never started: %s was not reached%s", target->text,
                        where_not_reached(engine));
    }
    if (regions->marks != NO_REGION && !regions_counts(engine, regions->marks)->calls)
        engine_warn(engine, regions->found_marks
                                ? "counting never started: no start mark was reached"
                                : "the program has no start mark; put OPTALLY_START() and "
                                  "OPTALLY_STOP() from optally.h around the code to count");
    return !unmatched || explain_unmatched(engine, unmatched, error);
}
