#include "fiber_calls.h"
#include "migration.h"
#include "suspended_calls.h"
#include "unwinding.h"

/* As in the epilogue of a function with a large frame. */
static bool rises_within_frame(const struct shadow *shadow, const struct stream_event *event)
{
    program_address entry_rsp = shadow->frames[shadow->top].entry_rsp;
    return shadow->first_frame <= shadow->top && entry_rsp != UNKNOWN_RSP &&
           event->rsp_before < event->rsp && event->rsp <= entry_rsp;
}

void fiber_calls_note_load(struct shadow *shadow, const struct stream_event *event)
{
    struct landing *landing = &shadow->landing;
    if (landing->state == LANDING_NONE && rises_within_frame(shadow, event))
        return;
    if (landing->state != LANDING_SWITCHED || landing->has_moved)
        *landing = (struct landing){LANDING_SWITCHED, .from = event->rsp_before};
    landing->to = event->rsp;
    landing->loaded_at = shadow->now;
}

/* Whether open calls lie where the suspended ones did, as they soon do after a longjmp. */
static bool is_overwritten(const struct shadow *shadow, const struct suspended_stack *stack)
{
    program_address rsp = shadow->landing.from;
    for (uint32_t i = shadow->top; rsp < stack->left_at; i--)
        rsp = shadow->frames[i].entry_rsp;
    return rsp <= stack->highest;
}

/* Whether a jump that leaves this rsp is a tail call from one of these frames, as when
 * Boost.Context runs a function on top of a fiber. In the outermost one's place it begins a new
 * fiber. */
static bool is_tail_call(const struct frame *frames, uint32_t count, const struct piece *target,
                         program_address rsp)
{
    while (count && frames[count - 1].entry_rsp < rsp)
        count--;
    return count && target->is_entry && frames[count - 1].entry_rsp == rsp &&
           frames[0].entry_rsp != rsp;
}

/* Whether a branch that leaves this rsp stays in the function of one of the suspended calls, is a
 * tail call from one, or returns from the last of them. */
static bool continues(const struct suspended_stack *stack, const struct piece *target,
                      program_address rsp)
{
    uint32_t count = stack->frame_count;
    if (is_tail_call(stack->frames, count, target, rsp))
        return true;
    while (count && stack->frames[count - 1].entry_rsp < rsp)
        count--;
    if (!count)
        return rsp == stack->highest + sizeof rsp && !target->is_entry;
    for (uint32_t i = count; i-- > 0 && stack->frames[i].chain == stack->frames[count - 1].chain;)
        if (stack->frames[i].routine == target->routine)
            return !target->is_entry;
    /* A handler returns to the code that makes the rt_sigreturn. */
    return stack->boundary_count &&
           stack->boundaries[stack->boundary_count - 1].top == stack->base + count;
}

/* `target` is NULL if it is not known yet. */
static struct suspended_stack *take_resumed(const struct call_graph *graph, struct shadow *shadow,
                                            const struct piece *target)
{
    const struct landing *landing = &shadow->landing;
    struct suspended_stack *stack = suspended_calls_take_fiber(shadow->suspended, landing->to);
    if (!stack) {
        migration_release_fiber(graph, shadow, landing->to);
        stack = suspended_calls_take_fiber(shadow->suspended, landing->to);
    }
    if (!stack)
        return NULL;
    if (is_overwritten(shadow, stack) ||
        !(target ? continues(stack, target, landing->rsp) : landing->to < stack->highest)) {
        g_free(stack);
        return NULL;
    }
    for (uint32_t i = 0; i < stack->frame_count; i++)
        if (!stack->frames[i].routine->innermost)
            stack->frames[i].entered_at = shadow->now - landing->loaded_at;
    return stack;
}

static void leave_stack(struct shadow *shadow)
{
    struct landing *landing = &shadow->landing;
    /* Nothing comes back to an alternate stack, which the next signal overwrites. */
    for (const struct boundary *handler;
         (handler = shadow_boundary(shadow)) && handler->lowest_rsp &&
         (landing->to < handler->lowest_rsp || landing->to > handler->highest_rsp);) {
        landing->from = handler->left_at;
        shadow_abandon(shadow, handler->top);
        shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
    }
    unwinding_leave_stack(shadow, landing->from);
    unwind_to(shadow, landing->to);
}

static void move_frames(struct call_graph *graph, struct shadow *shadow, const struct piece *target)
{
    struct suspended_stack *resumed = take_resumed(graph, shadow, target);
    leave_stack(shadow);
    shadow->landing.has_moved = true;
    shadow->landing.has_resumed = resumed;
    shadow->landing.base = shadow->top;
    if (resumed) {
        unwinding_leave_stack(shadow, 0);
        resume_frames(graph, shadow, resumed);
    }
}

static bool goes_on_in_top_chain(const struct shadow *shadow, const struct piece *target)
{
    const struct frame *top = &shadow->frames[shadow->top];
    return target->is_entry ? top->entry_rsp == shadow->landing.rsp
                            : target->routine->innermost >= top->chain;
}

/* Has the thread go on in the function that made the switch, on the new stack. */
static void go_on_switching(struct call_graph *graph, struct shadow *shadow, struct piece *piece)
{
    move_frames(graph, shadow, NULL);
    const struct frame *top = &shadow->frames[shadow->top];
    if (unwinding_is_unframed(shadow) || top->routine != piece->routine)
        unwinding_continue_function(graph, shadow, piece, shadow->landing.to);
    shadow->at = (struct position){.last = piece};
}

static void enter_unframed(struct call_graph *graph, struct shadow *shadow, struct piece *piece)
{
    if (shadow->is_whole)
        shadow_warn_if_lost(graph, piece);
    unwinding_add_frame(graph, shadow, piece, shadow->landing.rsp);
}

/* Whether the frames that were moved before the target was known are not those of its stack. */
static bool were_moved_wrongly(const struct shadow *shadow, const struct piece *target)
{
    const struct landing *landing = &shadow->landing;
    const struct boundary *latest = shadow_boundary(shadow);
    bool is_in_handler = latest && latest->highest_rsp;
    return !landing->has_resumed ||
           (target->is_entry && shadow->top > landing->base && !is_in_handler &&
            !is_tail_call(shadow->frames + landing->base + 1, shadow->top - landing->base, target,
                          landing->rsp));
}

static void land(struct call_graph *graph, struct shadow *shadow, struct piece *target)
{
    const struct landing *landing = &shadow->landing;
    if (!landing->has_moved)
        move_frames(graph, shadow, target);
    else if (were_moved_wrongly(shadow, target))
        shadow_abandon(shadow, landing->base);
    unwind_to(shadow, landing->rsp);
    if (shadow->first_frame > shadow->top && shadow_boundary(shadow)->kind == BOUNDARY_HANDLER) {
        shadow->at.call_rsp = landing->rsp;
    } else if (unwinding_is_unframed(shadow) || !goes_on_in_top_chain(shadow, target)) {
        unwinding_leave_stack(shadow, 0);
        enter_unframed(graph, shadow, target);
    }
}

/* How many instructions a record has up to its first branch if that is a direct jump; else 0. */
static uint16_t instructions_to_jump(const struct stream_block *block)
{
    uint16_t count = 0;
    for (; block; block = block->joined)
        if (block->flow == FLOW_JUMP || block->flow == FLOW_CONDITIONAL || block->flow == FLOW_LOOP)
            count = block->instructions_run;
        else if (shows_stack(block->flow))
            count = 0;
    return count;
}

uint16_t fiber_calls_enter(struct call_graph *graph, struct shadow *shadow, struct piece *piece,
                           const struct stream_block *block)
{
    struct landing *landing = &shadow->landing;
    if (landing->state == LANDING_SWITCHED) {
        uint16_t count = MIN(instructions_to_jump(block), piece->count);
        if (!count || landing->has_moved)
            return 0;
        shadow->now += count;
        go_on_switching(graph, shadow, piece);
        return count;
    }
    if (landing->state == LANDING_BRANCHED)
        land(graph, shadow, piece);
    else if (landing->state == LANDING_UNFRAMED)
        enter_unframed(graph, shadow, piece);
    else
        shadow_warn_if_lost(graph, piece);
    landing->state = LANDING_NONE;
    return 0;
}

void fiber_calls_branch(struct call_graph *graph, struct shadow *shadow, struct piece *piece,
                        program_address rsp)
{
    struct landing *landing = &shadow->landing;
    landing->rsp = rsp;
    landing->state = piece->end == END_CALL ? LANDING_NONE : LANDING_BRANCHED;
    if (piece->end != END_CALL)
        return;
    if (!landing->has_moved)
        go_on_switching(graph, shadow, piece);
    unwind_at_branch(graph, shadow, piece, rsp);
}

void fiber_calls_leave_region(struct shadow *shadow)
{
    if (shadow->landing.state == LANDING_BRANCHED && !shadow->landing.has_moved)
        leave_stack(shadow);
    shadow_end_all_calls(shadow);
}

void fiber_calls_suspend(struct shadow *shadow, program_address rsp)
{
    const struct landing *landing = &shadow->landing;
    bool is_landing = landing->state == LANDING_SWITCHED || landing->state == LANDING_BRANCHED;
    if (!is_landing || !landing->has_moved)
        unwinding_leave_stack(shadow, is_landing ? landing->from : rsp);
    unwind_to(shadow, UNKNOWN_RSP);
    shadow_end_all_calls(shadow);
}

void fiber_calls_resume(struct call_graph *graph, struct shadow *shadow, program_address rsp)
{
    /* With --all-threads the switch may be in the stream after all. */
    if (shadow->top)
        return;
    struct suspended_stack *stack = suspended_calls_take_fiber(shadow->suspended, rsp);
    if (!stack)
        return;
    resume_frames(graph, shadow, stack);
    shadow->landing =
        (struct landing){LANDING_SWITCHED, .to = rsp, .has_moved = true, .has_resumed = true};
}
