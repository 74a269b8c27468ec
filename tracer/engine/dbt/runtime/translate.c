#include "translate.h"
#include "core/core.h"
#include "dbt/cache/dormant.h"
#include "dbt/cache/fragment_notes.h"
#include "dbt/cache/links.h"
#include "dbt/emit/emit.h"
#include "dbt/ir/decoding.h"
#include "dbt/opt/passes.h"
#include "fast_space.h"
#include "records/stream_feed.h"
#include "scope/generated_targets.h"
#include "side_entries.h"

static struct fragment *finish(struct emitter *emitter)
{
    struct cache *cache = emitter->cache;
    struct fragment *fragment = emitter_finish(emitter);
    pages_add_fragment(cache, fragment);
    links_publish(cache, fragment);
    fragment_notes_add(cache, fragment);
    return fragment;
}

/* The stub at a hook, or at an instruction that only the stepper can run. */
static struct fragment *translate_stub(struct cache *cache, struct arena *arena,
                                       struct graph *graph, enum entry_kind kind)
{
    struct emitter *emitter = emitter_begin(cache, arena, graph);
    if (!emitter)
        return NULL;
    emit_stub_entry_point(emitter, kind);
    unsigned kinds = hooks_at_entry(cache, graph->entry);
    emitter->draft.is_odd = !kinds;
    if (kinds)
        emit_hook(emitter, kinds);
    else
        emit_exit(emitter, EXIT_TO_STEPPER, 0);
    return finish(emitter);
}

static void run_passes(struct cache *cache, struct graph *graph)
{
    const struct stream *stream = stream_of(cache->space->engine);
    const struct observer *observer = stream ? stream->table.observer : NULL;
    graph->is_recorded = observer && (variant_outer(graph->entry.variant) != VARIANT_IDLE ||
                                      observer->wants_surroundings);
    if (graph->is_recorded)
        graph_form_superblocks(graph);
    if (cache->mode.budget)
        graph_place_charges(graph);
    graph_place_counters(graph);
    if (graph->is_hot && !graph->is_recorded)
        graph_place_r11(graph);
}

static bool leaves_range(struct cache *cache, struct address_range range, program_address target)
{
    if (!target || range_contains(range, target))
        return false;
    dormant_forget(cache, target);
    return true;
}

/* Whether a branch or a guess leads out of the entry's range of code. None may lead to dormant
 * copies, which it forgets. */
static bool spans_ranges(struct cache *cache, const struct graph *graph)
{
    const struct code_range *own = space_find_code(cache->space, graph->entry.address & ~PAST_HOOK);
    struct address_range range = own ? own->addresses : (struct address_range){0};
    bool spans = false;
    for (size_t i = 0; i < graph->block_count; i++) {
        const struct ir_instruction *last = graph_last_instruction(graph, i);
        spans |= leaves_range(cache, range, graph_destination(graph, i, WAY_ONWARD));
        if (is_conditional(&graph->blocks[i]) || last->form->flow == FLOW_CALL)
            spans |= leaves_range(cache, range, instruction_target(graph, last));
    }
    return spans;
}

struct fragment *translate_graph(struct cache *cache, struct arena *arena, struct graph *graph)
{
    bool spans = spans_ranges(cache, graph);
    run_passes(cache, graph);
    struct emitter *emitter = emitter_begin(cache, arena, graph);
    if (!emitter)
        return NULL;
    emit_graph(emitter);
    emitter->draft.can_be_hot =
        !graph->can_change && !needs_own_graph(cache, graph->instructions[0].form);
    struct fragment *fragment = finish(emitter);
    if (spans)
        g_ptr_array_add(cache->spanning, fragment);
    return fragment;
}

static struct fragment *translate_anew(struct cache *cache, struct translation_request request,
                                       struct thread *thread)
{
    static struct graph graph;
    program_address address = request.entry.address & ~PAST_HOOK;
    if (!space_require_code(cache->space, address))
        return NULL;
    struct arena *arena = arenas_for(cache, address, thread);
    const struct code_range *range = space_find_code(cache->space, address);
    if (!arena || !range)
        return NULL;
    if (range->generated)
        generated_targets_update(cache->space);
    if (hooks_at_entry(cache, request.entry) ||
        !graph_discover(&graph, cache, range, request.entry)) {
        graph_begin_stub(&graph, request.entry);
        graph.can_change = !range->stable;
        return translate_stub(cache, arena, &graph, request.kind);
    }
    graph.plans[0].entry_kinds = 1U << request.kind;
    graph_connect(&graph);
    graph_cut_loops(&graph);
    return translate_graph(cache, arena, &graph);
}

/* For a new fragment's jumps into other graphs. Four in five are taken, and each would then cost a
 * request, which on a crowded machine is two context switches. */
static void link_into_other_graphs(struct cache *cache, const struct fragment *fragment)
{
    for (uint32_t number = fragment->first_exit;
         number < fragment->first_exit + fragment->exit_count; number++) {
        const struct exit *exit = cache_exit(cache, number);
        if (exit->kind != EXIT_DIRECT || exit->linked || exit->entry_kind != ENTRY_BY_JUMP)
            continue;
        struct entry target = exit_target(exit);
        size_t block = 0;
        struct fragment *host = pages_find_block(cache, target, &block);
        if (!host)
            continue;
        struct entry_point *entry_point = cache_find(cache, target);
        links_connect(cache, number,
                      entry_point ? entry_point
                                  : side_entry_add(cache, host, block, ENTRY_BY_JUMP));
    }
}

static struct entry_point *add_entry_point(struct cache *cache, struct translation_request request,
                                           struct thread *thread)
{
    size_t block = 0;
    struct fragment *host = pages_find_block(cache, request.entry, &block);
    if (host)
        return side_entry_add(cache, host, block, request.kind);
    struct fragment *fragment = translate_anew(cache, request, thread);
    if (!fragment)
        return NULL;
    link_into_other_graphs(cache, fragment);
    return fragment->entry_points;
}

struct entry_point *translate(struct cache *cache, struct translation_request request,
                              struct thread *thread)
{
    /* Reading the mappings again may wake dormant copies, or end the sharing. */
    if (((cache->dormant->len > 0 || cache_is_shared(cache)) &&
         !space_require_code(cache->space, request.entry.address & ~PAST_HOOK)) ||
        fast_state(cache->space)->must_leave)
        return NULL;
    struct entry_point *entry_point = cache_find(cache, request.entry);
    if (entry_point && entry_point->starts[request.kind])
        return entry_point;

    SPEND_TIME_ON(cache->diagnostics, PURPOSE_TRANSLATING);
    if (!entry_point)
        entry_point = add_entry_point(cache, request, thread);
    return entry_point && (entry_point->starts[request.kind] ||
                           side_entry_add_kind(cache, entry_point, request.kind))
               ? entry_point
               : NULL;
}
