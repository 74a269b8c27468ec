#include "goroutine_calls.h"
#include "suspended_calls.h"
#include "unwinding.h"

static void move_address(program_address *address, uint64_t distance)
{
    if (*address && *address != UNKNOWN_RSP)
        *address += distance;
}

/* Follows the running stack to where the runtime has copied it. Visits lead to the other stack and,
 * in a callback from C, back to this one. */
static void move_stack(struct shadow *shadow, uint64_t distance)
{
    uint32_t frame = shadow->top;
    bool moves = true;
    for (size_t i = shadow->boundaries->len; distance && frame;) {
        struct boundary *boundary = i ? shadow_boundary_at(shadow, --i) : NULL;
        for (; frame > (boundary ? boundary->top : 0); frame--)
            move_address(&shadow->frames[frame].entry_rsp, moves ? distance : 0);
        if (!boundary)
            break;
        moves ^= boundary->kind == BOUNDARY_VISIT;
        if (moves) {
            move_address(&boundary->left_at, distance);
            move_address(&boundary->highest_rsp, distance);
            move_address(&boundary->interrupted.call_rsp, distance);
        }
    }
}

void goroutine_calls_note_load(struct shadow *shadow, const struct stream_event *event)
{
    const struct boundary *visit = shadow_boundary(shadow);
    if (visit && visit->kind == BOUNDARY_VISIT && visit->top == shadow->top) {
        uint64_t distance = event->rsp - visit->left_at;
        shadow_keep_boundaries(shadow, shadow->boundaries->len - 1);
        move_stack(shadow, distance);
    } else if (shadow->frames[shadow->top].entry_rsp + sizeof event->rsp != event->rsp) {
        /* Unless runtime.gogo has come to the goroutine's stack. */
        shadow_add_boundary(shadow,
                            (struct boundary){BOUNDARY_VISIT, .left_at = event->rsp_before});
    }
}

void goroutine_calls_yield(struct shadow *shadow, const struct stream_event *event)
{
    struct piece *site = shadow->at.last;
    if (shadow->top) {
        struct suspended_stack *stack = suspend_frames(shadow, 0, 0);
        stack->left_at = event->rsp;
        stack->highest = event->stack_high;
        g_hash_table_insert(shadow->suspended->goroutines, GSIZE_TO_POINTER(event->goroutine),
                            stack);
    }
    shadow_end_all_calls(shadow);
    if (event->kind == STREAM_GOROUTINE_YIELDS)
        shadow->landing = (struct landing){LANDING_DETACHED, UNKNOWN_RSP, .site = site};
}

/* A panic has been recovered further out, or the goroutine has ended and its g is used again. In
 * either case no frame that is in use begins within a word of rsp. */
static void leave_calls_below(struct shadow *shadow, program_address rsp)
{
    size_t kept = shadow->boundaries->len;
    bool is_own_stack = true;
    for (size_t i = kept; i-- > 0;) {
        const struct boundary *boundary = shadow_boundary_at(shadow, i);
        is_own_stack ^= boundary->kind == BOUNDARY_VISIT;
        /* The panic has gone through a callback from C. */
        if (boundary->kind == BOUNDARY_VISIT && is_own_stack && boundary->left_at <= rsp)
            kept = i;
    }
    if (kept < shadow->boundaries->len) {
        shadow_abandon(shadow, shadow_boundary_at(shadow, kept)->top);
        shadow_keep_boundaries(shadow, kept);
    }
    unwind_to(shadow, rsp + 2 * sizeof rsp);
    shadow_leave_first_chain(shadow);
}

void goroutine_calls_resume(struct call_graph *graph, struct shadow *shadow,
                            const struct stream_event *event)
{
    program_address return_address_at = event->rsp - sizeof event->rsp;
    /* A region's call resumes just before its goroutine, and a signal can come in between. */
    if (shadow->landing.state == LANDING_DETACHED && shadow->landing.rsp == return_address_at)
        return;
    struct piece *site = shadow->at.last;
    shadow_end_all_calls(shadow);
    struct suspended_stack *stack = NULL;
    g_hash_table_steal_extended(shadow->suspended->goroutines, GSIZE_TO_POINTER(event->goroutine),
                                NULL, (void **)&stack);
    if (stack) {
        uint64_t distance = event->stack_high - stack->highest;
        bool goes_on = event->rsp == stack->left_at + distance + sizeof event->rsp;
        resume_frames(graph, shadow, stack);
        move_stack(shadow, distance);
        if (!goes_on)
            leave_calls_below(shadow, event->rsp);
    }
    /* runtime.morestack_noctxt has jumped to runtime.morestack. */
    if (shadow->frames[shadow->top].entry_rsp == return_address_at)
        pop_down_to(shadow, shadow->frames[shadow->top].chain - 1);
    if (!shadow->top)
        unwinding_leave_stack(shadow, 0);
    shadow->landing = (struct landing){LANDING_DETACHED, return_address_at, .site = site};
}

/* The call is counted for its real caller, and its instructions for the calls that are open now. */
void goroutine_calls_enter(struct call_graph *graph, struct shadow *shadow, struct piece *piece)
{
    const struct landing *landing = &shadow->landing;
    call_sites_edge(&graph->sites, landing->site, piece)->counts.calls++;
    push(graph, shadow, leave_for(graph, shadow, piece), piece, landing->rsp,
         landing->rsp == UNKNOWN_RSP ? 0 : shadow->top + 1);
    shadow->at = (struct position){.last = piece};
    shadow->landing.state = LANDING_NONE;
}

void goroutine_calls_drop(struct shadow *shadow, program_address goroutine)
{
    g_hash_table_remove(shadow->suspended->goroutines, GSIZE_TO_POINTER(goroutine));
}
