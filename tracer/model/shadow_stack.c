#include "shadow_stack.h"

#include "tracer/recording.h"

static void prune_stacks(struct call_graph *graph)
{
    g_autoptr(GPtrArray) in_use = g_ptr_array_new();
    GHashTableIter shadows;
    g_hash_table_iter_init(&shadows, graph->shadows);
    for (void *key; g_hash_table_iter_next(&shadows, &key, NULL);) {
        const struct shadow *shadow = key;
        for (uint32_t i = 0; i <= shadow->top; i++)
            g_ptr_array_add(in_use, &shadow->frames[i].stack);
    }
    stack_tree_prune(&graph->stacks, in_use);
}

stack_index shadow_add_stack(struct call_graph *graph, const struct shadow *shadow,
                             const struct profile_function *function)
{
    if (stack_tree_is_full(&graph->stacks))
        prune_stacks(graph);
    return stack_tree_child(&graph->stacks, shadow->frames[shadow->running].stack, function);
}

void shadow_jump(struct call_graph *graph, struct shadow *shadow, struct piece *target, bool counts)
{
    const struct frame top = shadow->frames[shadow->top];
    if (shadow->top && top.routine->is_stub) {
        if (target->routine == top.routine)
            return;
        /* The lazy binder is known by who jumps to it, since the loader may be stripped. */
        target->routine->is_stub |= top.routine->is_plt_head;
        /* The stub's caller is the one that calls. */
        counts = true;
        bool was_called = top.chain == shadow->top;
        pop_down_to(shadow, shadow->top - 1);
        if (was_called) {
            call(graph, shadow, target, top.entry_rsp);
            return;
        }
    }

    uint32_t earlier = target->routine->innermost;
    if (!earlier || earlier < top.chain) {
        /* A return or a longjmp has missed the caller. */
        if (!counts && top.chain && shadow->at.last->end == END_CALL) {
            shadow->frames[shadow->running].routine->was_left = true;
            shadow_warn_if_lost(graph, target);
        }
        struct edge *edge = leave_for(graph, shadow, target);
        edge->counts.calls += counts * graph->times;
        push(graph, shadow, edge, target, top.entry_rsp, top.chain);
        return;
    }
    if (counts)
        leave_for(graph, shadow, target)->counts.calls += graph->times;
    else /* back from a part that the compiler has split off */
        pop_down_to(shadow, earlier);
    shadow->running = earlier;
    resume(shadow);
}

void shadow_warn_if_lost(struct call_graph *graph, const struct piece *piece)
{
    if (graph->has_lost_calls || piece->is_entry || !piece->function->start ||
        !piece->routine->was_left || piece->routine->innermost)
        return;
    graph->has_lost_calls = true;
    g_autofree char *note = g_strdup_printf(
        "a call of %s went on after a switch of stacks that the call graph cannot follow, so "
        "inclusive counts and call stacks around it are wrong; each function's own counts and "
        "calls are right",
        piece->function->name);
    profile_add_note(graph->sites.profile, note);
}

struct boundary *shadow_boundary(const struct shadow *shadow)
{
    size_t count = shadow->boundaries->len;
    return count ? shadow_boundary_at(shadow, count - 1) : NULL;
}

void shadow_keep_boundaries(struct shadow *shadow, size_t count)
{
    g_array_set_size(shadow->boundaries, (guint)count);
    const struct boundary *latest = shadow_boundary(shadow);
    shadow->first_frame = latest ? latest->top + 1 : 0;
    shadow->lowest_rsp = latest ? latest->lowest_rsp : 0;
}

void shadow_add_boundary(struct shadow *shadow, struct boundary boundary)
{
    boundary.top = shadow->top;
    g_array_append_val(shadow->boundaries, boundary);
    shadow_keep_boundaries(shadow, shadow->boundaries->len);
}

void shadow_abandon(struct shadow *shadow, uint32_t top)
{
    while (shadow->first_frame > top + 1)
        shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
    if (top >= shadow->top)
        return;
    for (uint32_t i = top + 1; i <= shadow->top; i++)
        shadow->frames[i].routine->was_left |= shadow->frames[i].entered_by->target->is_entry;
    pop_down_to(shadow, top);
}

void shadow_end_all_calls(struct shadow *shadow)
{
    pop_down_to(shadow, 0);
    shadow_keep_boundaries(shadow, 0);
    shadow->at.call_rsp = 0;
    shadow->landing.state = LANDING_NONE;
}

void shadow_leave_first_chain(struct shadow *shadow)
{
    if (shadow->frames[shadow->top].chain == 0 && shadow->first_frame <= 1)
        pop_down_to(shadow, 0);
}
