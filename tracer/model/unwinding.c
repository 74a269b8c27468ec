#include "unwinding.h"
#include "suspended_calls.h"

static const struct boundary *last_of_boundaries(const struct shadow *shadow, size_t count)
{
    return count ? shadow_boundary_at(shadow, count - 1) : NULL;
}

/* Whether a thread that has no frame left above the boundary is still beyond it. */
static bool stays_beyond(const struct shadow *shadow, const struct boundary *boundary,
                         program_address rsp)
{
    if (boundary->kind == BOUNDARY_VISIT)
        return true;
    if (boundary->kind != BOUNDARY_FIBER)
        return rsp <= boundary->highest_rsp;
    return boundary->left_at ? rsp < boundary->left_at - RESUMPTION_SLACK
                             : rsp <= shadow->frames[boundary->top].entry_rsp;
}

/* How many frames and boundaries a thread keeps. */
struct remainder {
    uint32_t top;
    size_t boundaries;
};

static struct remainder remainder_at(const struct shadow *shadow, program_address rsp)
{
    struct remainder rest = {shadow->top, shadow->boundaries->len};
    for (;; rest.boundaries--) {
        const struct boundary *boundary = last_of_boundaries(shadow, rest.boundaries);
        uint32_t floor = boundary ? boundary->top : 0;
        /* A handler's stack may lie anywhere. */
        if (boundary && rsp < boundary->lowest_rsp) {
            rest.top = floor;
            continue;
        }
        while (rest.top > floor && shadow->frames[rest.top].entry_rsp < rsp)
            rest.top--;
        if (!boundary || rest.top > floor || stays_beyond(shadow, boundary, rsp))
            return rest;
    }
}

/* Suspends what does not remain of the stack below the latest boundary, which is a fiber's. */
static void suspend_fiber(struct shadow *shadow, struct remainder rest, program_address left_at)
{
    size_t first = shadow->boundaries->len;
    while (first > rest.boundaries && last_of_boundaries(shadow, first)->kind != BOUNDARY_FIBER)
        first--;
    uint32_t base = first > rest.boundaries ? last_of_boundaries(shadow, first)->top : rest.top;
    if (base < shadow->top)
        suspended_calls_add_fiber(shadow->suspended, suspend_frames(shadow, base, first), left_at);
}

bool unwind_to(struct shadow *shadow, program_address rsp)
{
    struct remainder rest = remainder_at(shadow, rsp);
    bool leaves_frames = rest.top < shadow->top;
    while (shadow->boundaries->len > rest.boundaries) {
        const struct boundary *boundary = shadow_boundary(shadow);
        program_address left_at = boundary->kind == BOUNDARY_FIBER ? boundary->left_at : 0;
        shadow_abandon(shadow, boundary->top);
        shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
        /* Close to where it was left, the stack is running again. */
        if (left_at && rsp > left_at + RESUMPTION_SLACK)
            suspend_fiber(shadow, rest, left_at);
    }
    if (shadow->top > rest.top && shadow->frames[rest.top + 1].entry_rsp + sizeof rsp == rsp &&
        shadow->frames[shadow->top].chain == rest.top + 1)
        pop_down_to(shadow, rest.top);
    else
        shadow_abandon(shadow, rest.top);
    return leaves_frames;
}

void unwinding_leave_stack(struct shadow *shadow, program_address rsp)
{
    if (!unwinding_is_unframed(shadow))
        shadow_add_boundary(shadow, (struct boundary){BOUNDARY_FIBER, .left_at = rsp});
}

bool unwinding_is_unframed(const struct shadow *shadow)
{
    return shadow->first_frame > shadow->top && shadow_boundary(shadow)->kind == BOUNDARY_FIBER;
}

void unwinding_continue_function(struct call_graph *graph, struct shadow *shadow,
                                 struct piece *piece, program_address rsp)
{
    push(graph, shadow, leave_for(graph, shadow, piece), piece, rsp, shadow->top + 1);
    struct frame *frame = &shadow->frames[shadow->top];
    /* It is no recursion, and may be no more than an alloca. */
    if (frame->outer && frame->outer == frame->caller)
        frame->stack = shadow->frames[frame->caller].stack;
}

/* In the middle of a function the frame's place is a guess. If that is too low, the frame ends
 * early and the function gets another. */
void unwinding_add_frame(struct call_graph *graph, struct shadow *shadow, struct piece *piece,
                         program_address rsp)
{
    if (piece->is_entry)
        call(graph, shadow, piece, rsp);
    else
        unwinding_continue_function(graph, shadow, piece, rsp);
    shadow->at = (struct position){.last = piece};
}

static void end_interruption(struct shadow *shadow)
{
    const struct boundary boundary = *shadow_boundary(shadow);
    pop_down_to(shadow, boundary.top);
    shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
    shadow->at = boundary.interrupted;
    shadow->landing = boundary.interrupted_landing;
}

/* After a return or a jump that has left no frame above the latest boundary. */
static void reach_boundary(struct shadow *shadow, const struct piece *piece, program_address rsp)
{
    switch (shadow_boundary(shadow)->kind) {
    case BOUNDARY_HANDLER: /* to the code that makes the rt_sigreturn */
        shadow->at.call_rsp = rsp;
        break;
    case BOUNDARY_INJECTED:
        end_interruption(shadow);
        break;
    case BOUNDARY_FIBER:
        shadow->landing = (struct landing){LANDING_UNFRAMED, .rsp = rsp};
        break;
    case BOUNDARY_VISIT:
        /* Counting began during a visit, whose end has passed for the beginning of one. */
        if (piece->end == END_RETURN && shadow->at.last == piece) {
            shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
            shadow_leave_first_chain(shadow);
        }
        break;
    }
}

void unwind_at_branch(struct call_graph *graph, struct shadow *shadow, struct piece *piece,
                      program_address rsp)
{
    bool unwound = unwind_to(shadow, rsp);
    if (piece->end == END_CALL) {
        /* The caller has moved to a higher stack, or dropped its return address. */
        if (unwinding_is_unframed(shadow))
            unwinding_continue_function(graph, shadow, piece, rsp);
        else if (unwound && shadow->at.last->function != piece->function)
            shadow_jump(graph, shadow, piece, false);
        shadow->at = (struct position){piece, rsp - sizeof rsp};
    } else if (shadow->first_frame > shadow->top) {
        reach_boundary(shadow, piece, rsp);
    } else if (piece->end == END_RETURN && !unwound) {
        if (shadow->frames[shadow->top].chain)
            shadow->landing.state = LANDING_RETURNED;
        shadow_leave_first_chain(shadow);
    }
}

void unwinding_skip_call(struct shadow *shadow, program_address rsp)
{
    shadow->at.call_rsp = 0;
    bool unwound = unwind_to(shadow, rsp + sizeof rsp);
    if (!unwound && shadow->at.last->end != END_CALL)
        shadow_leave_first_chain(shadow);
    if (shadow->first_frame > shadow->top && shadow_boundary(shadow)->kind == BOUNDARY_HANDLER)
        shadow->at.call_rsp = rsp + sizeof rsp;
}

void unwinding_enter_handler(struct shadow *shadow, const struct stream_event *event)
{
    shadow_add_boundary(shadow, (struct boundary){
                                    BOUNDARY_HANDLER,
                                    .left_at = event->rsp_before,
                                    .interrupted = shadow->at,
                                    .interrupted_landing = shadow->landing,
                                    .interrupted_rip = event->interrupted_rip,
                                    .lowest_rsp = event->stack_low,
                                    .highest_rsp = event->rsp + sizeof event->rsp,
                                });
    shadow->at.call_rsp = event->rsp;
    shadow->landing.state = LANDING_NONE;
}

void unwinding_leave_handler(struct shadow *shadow, const struct stream_event *event)
{
    const struct boundary *latest = shadow_boundary(shadow);
    if (!latest || latest->kind != BOUNDARY_HANDLER) {
        shadow_leave_first_chain(shadow);
        return;
    }
    struct boundary handler = *latest;
    end_interruption(shadow);
    if (event->rip == handler.interrupted_rip)
        return;
    if (event->rsp + sizeof event->rsp == handler.left_at) {
        handler.kind = BOUNDARY_INJECTED;
        handler.lowest_rsp = 0;
        handler.highest_rsp = handler.left_at;
        shadow_add_boundary(shadow, handler);
        shadow->at.call_rsp = event->rsp;
        shadow->landing.state = LANDING_NONE;
        return;
    }
    shadow->at.call_rsp = 0;
    if (event->rsp + SWITCH_DISTANCE < handler.left_at ||
        event->rsp >= handler.left_at + SWITCH_DISTANCE)
        shadow->landing = (struct landing){LANDING_BRANCHED, event->rsp, handler.left_at,
                                           event->rsp, .loaded_at = shadow->now};
    else
        unwind_to(shadow, event->rsp);
}
