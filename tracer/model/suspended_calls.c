#include "suspended_calls.h"

#include <string.h>

static int compare_addresses(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return COMPARE(GPOINTER_TO_SIZE(one), GPOINTER_TO_SIZE(other));
}

static struct suspended_stack *new_stack(const struct suspended_stack *like,
                                         const struct frame *frames,
                                         const struct boundary *boundaries)
{
    struct suspended_stack *stack = g_malloc(sizeof *stack + like->frame_count * sizeof *frames +
                                             like->boundary_count * sizeof *boundaries);
    *stack = *like;
    stack->boundaries = (struct boundary *)(stack->frames + like->frame_count);
    memcpy(stack->frames, frames, like->frame_count * sizeof *frames);
    if (like->boundary_count)
        memcpy(stack->boundaries, boundaries, like->boundary_count * sizeof *boundaries);
    return stack;
}

static gboolean inherit_fiber(void *key, void *value, void *fibers)
{
    const struct suspended_stack *stack = value;
    g_tree_insert(fibers, key, new_stack(stack, stack->frames, stack->boundaries));
    return false;
}

struct suspended_calls *suspended_calls_new(uint32_t process, const struct suspended_calls *parent)
{
    struct suspended_calls *calls = g_new(struct suspended_calls, 1);
    *calls = (struct suspended_calls){g_tree_new_full(compare_addresses, NULL, NULL, g_free),
                                      g_hash_table_new_full(NULL, NULL, NULL, g_free), process, 0};
    /* Go forks only to exec. */
    if (parent)
        g_tree_foreach(parent->fibers, inherit_fiber, calls->fibers);
    return calls;
}

void suspended_calls_free(struct suspended_calls *calls)
{
    g_tree_unref(calls->fibers);
    g_hash_table_unref(calls->goroutines);
    g_free(calls);
}

struct suspended_stack *copy_frames(const struct shadow *shadow, struct frame_span span)
{
    struct suspended_stack like = {
        .at = shadow->at,
        .base = span.base,
        .running = shadow->running,
        .frame_count = span.top - span.base,
        .boundary_count = (uint32_t)(span.end_boundary - span.first_boundary),
    };
    const struct frame *callee = span.top < shadow->top ? &shadow->frames[span.top + 1] : NULL;
    if (callee) {
        like.at = (struct position){.last = callee->entered_by->site};
        like.running = callee->caller;
    }
    struct suspended_stack *stack =
        new_stack(&like, shadow->frames + span.base + 1,
                  like.boundary_count ? shadow_boundary_at(shadow, span.first_boundary) : NULL);
    for (uint32_t i = 0; i < stack->frame_count; i++) {
        stack->frames[i].entered_at = 0;
        if (span.base + 1 + i == like.running)
            stack->frames[i].calling = NULL;
    }
    return stack;
}

struct suspended_stack *suspend_frames(struct shadow *shadow, uint32_t base, size_t first_boundary)
{
    struct suspended_stack *stack = copy_frames(
        shadow, (struct frame_span){base, shadow->top, first_boundary, shadow->boundaries->len});
    shadow_keep_boundaries(shadow, first_boundary);
    shadow_abandon(shadow, base);
    shadow->at.call_rsp = 0;
    return stack;
}

/* Gives the calls the instructions that they have missed. */
static void backdate(struct shadow *shadow, const struct suspended_stack *stack, uint32_t base)
{
    for (uint32_t i = 0; i < stack->frame_count; i++) {
        struct frame *frame = &shadow->frames[base + 1 + i];
        struct frame *innermost = &shadow->frames[frame->routine->innermost];
        if (!frame->outer && innermost->calling) {
            frame->entered_at -= stack->frames[i].entered_at;
            innermost->charged_up_to -= stack->frames[i].entered_at;
        }
    }
}

static size_t restore_boundaries(struct shadow *shadow, const struct suspended_stack *stack,
                                 size_t next, uint32_t frames)
{
    for (; next < stack->boundary_count && stack->boundaries[next].top == stack->base + frames;
         next++)
        shadow_add_boundary(shadow, stack->boundaries[next]);
    return next;
}

void resume_frames(struct call_graph *graph, struct shadow *shadow, struct suspended_stack *stack)
{
    uint32_t base = shadow->top;
    uint32_t moved = base - stack->base;
    size_t boundary = restore_boundaries(shadow, stack, 0, 0);
    for (uint32_t i = 0; i < stack->frame_count; i++) {
        const struct frame *saved = &stack->frames[i];
        struct edge *edge = saved->entered_by;
        if (i == 0)
            edge = leave_for(graph, shadow, edge->target);
        else
            shadow->running = saved->caller + moved;
        call_sites_list(&graph->sites, edge);
        push(graph, shadow, edge, edge->target, saved->entry_rsp,
             saved->chain ? saved->chain + moved : 0);
        shadow->frames[shadow->top].calling = saved->calling;
        shadow->frames[shadow->top].charged_up_to = shadow->now;
        if (saved->calling)
            call_sites_list(&graph->sites, saved->calling);
        boundary = restore_boundaries(shadow, stack, boundary, i + 1);
    }
    backdate(shadow, stack, base);
    shadow->running = stack->running + moved;
    shadow->at = stack->at;
    g_free(stack);
}

static struct suspended_stack *fiber_above(const struct suspended_calls *calls, program_address rsp)
{
    GTreeNode *node = g_tree_lower_bound(calls->fibers, GSIZE_TO_POINTER(rsp));
    return node ? g_tree_node_value(node) : NULL;
}

void suspended_calls_add_fiber(struct suspended_calls *calls, struct suspended_stack *stack,
                               program_address left_at)
{
    stack->left_at = left_at;
    stack->highest = stack->frames[0].entry_rsp;
    for (const struct suspended_stack *old;
         (old = fiber_above(calls, stack->left_at)) && old->left_at <= stack->highest;)
        g_tree_remove(calls->fibers, GSIZE_TO_POINTER(old->highest));
    g_tree_insert(calls->fibers, GSIZE_TO_POINTER(stack->highest), stack);
}

struct suspended_stack *suspended_calls_take_fiber(struct suspended_calls *calls,
                                                   program_address rsp)
{
    struct suspended_stack *stack = fiber_above(calls, rsp);
    if (!stack || rsp + RESUMPTION_SLACK < stack->left_at)
        return NULL;
    g_tree_steal(calls->fibers, GSIZE_TO_POINTER(stack->highest));
    return stack;
}
