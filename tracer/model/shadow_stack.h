/* A thread's open calls, whose clock is the thread's instructions. Private to the call graph.
 *
 * A call pushes a frame, and so does a jump into another function. The frames that one return will
 * end form a chain. A jump into a function that is in the chain already reuses its frame, so that
 * endless tail calls take no memory. Frames end as regions do, when a branch leaves rsp above them.
 *
 * Only the innermost frame of a function charges time to the call that it is making. So however a
 * function recurses, each instruction under it is charged to just one of its call sites.
 *
 * Boundaries lie between frames where the thread went to another stack or into a signal handler. */
#ifndef MODEL_SHADOW_STACK_H
#define MODEL_SHADOW_STACK_H

#include "call_sites.h"

/* The entry_rsp of calls that were open before counting began, whose chain is 0. */
#define UNKNOWN_RSP UINT64_MAX

struct frame {
    program_address entry_rsp; /* where the chain's return address lies */
    struct routine *routine;
    struct edge *entered_by;
    uint64_t entered_at;
    struct edge *calling; /* NULL while it runs itself */
    uint64_t charged_up_to;
    stack_index stack;
    uint32_t caller; /* frames */
    uint32_t chain;  /* the first of it */
    uint32_t outer;  /* the routine's frame before, or 0 */
};

/* Where a thread is between two blocks. */
struct position {
    struct piece *last;       /* the running function's latest */
    program_address call_rsp; /* the next block is called, with this rsp; or 0 */
};

enum landing_state {
    LANDING_NONE,
    LANDING_SWITCHED, /* rsp has been loaded, and no call, return or indirect jump has followed */
    LANDING_BRANCHED, /* the next block is the target of that return or jump */
    LANDING_UNFRAMED, /* the next block's function has no frame on this stack */
    LANDING_RETURNED, /* the next block is the target of a return that has ended no call */
    LANDING_DETACHED, /* the next block is Go's runtime, which goes on with other calls */
};

/* What remains to be done about a change of stacks, once it shows where the thread goes on. */
struct landing {
    enum landing_state state;
    program_address rsp;      /* at the next block */
    program_address from, to; /* before and after the load */
    uint64_t loaded_at;
    bool has_moved;     /* the frames have followed the load */
    bool has_resumed;   /* which has brought suspended ones back */
    uint32_t base;      /* the top frame before those */
    struct piece *site; /* LANDING_DETACHED: the caller */
};

/* Whether rsp has been loaded, and the frames are still those of the stack before. */
static inline bool landing_is_pending(const struct landing *landing)
{
    return (landing->state == LANDING_SWITCHED || landing->state == LANDING_BRANCHED) &&
           !landing->has_moved;
}

enum boundary_kind {
    BOUNDARY_HANDLER,
    BOUNDARY_INJECTED, /* a call that a handler has written into the context, as Go's preemption */
    BOUNDARY_FIBER,
    BOUNDARY_VISIT, /* between a goroutine's stack and its thread's system stack, either way */
};

struct boundary {
    enum boundary_kind kind;
    uint32_t top; /* the last frame below it */
    /* The rsp of those frames. It is 0 if they have lost their callees, as when the fiber's stack
     * is an array in one of them. */
    program_address left_at;
    /* For a handler or an injected call. */
    struct position interrupted;
    struct landing interrupted_landing;
    program_address interrupted_rip;
    program_address lowest_rsp, highest_rsp; /* outside these, it has been jumped out of */
};

struct shadow {
    uint64_t now, stack_charged_up_to;
    struct position at;
    /* Frame 0 stands for whatever was there before counting began. */
    struct frame *frames;
    struct stack_tree *stacks; /* the graph's */
    uint32_t top, running, capacity;
    /* Of the latest boundary, for the inner loop: the frame just above it, and its lowest_rsp. */
    uint32_t first_frame;
    program_address lowest_rsp;
    struct landing landing;
    GArray *boundaries;
    struct suspended_calls *suspended; /* its process's */
    uint32_t thread, region, part;     /* the profile's */
    bool is_whole;                     /* as in struct stream_thread */
};

struct call_graph {
    struct model model;
    struct call_sites sites;
    struct stack_tree stacks;
    struct context_tree *contexts;
    uint64_t times; /* that a call or jump counts: 1, except while the contexts are replayed */
    uint32_t bypassing_calls; /* that are to come before the contexts are used again */
    GHashTable *shadows;
    struct shadow *present; /* whose frames the routines name, and whose counts the edges hold */
    bool has_lost_calls;
};

/* The stack of a call that the running frame makes, if that may need a new node. */
stack_index shadow_add_stack(struct call_graph *graph, const struct shadow *shadow,
                             const struct profile_function *function);
/* Goes on in another function without a call instruction. `counts` makes it a tail call. */
void shadow_jump(struct call_graph *graph, struct shadow *shadow, struct piece *target,
                 bool counts);
/* For a thread that goes on in the middle of a function that has no frame for it. */
void shadow_warn_if_lost(struct call_graph *graph, const struct piece *piece);

static inline struct boundary *shadow_boundary_at(const struct shadow *shadow, size_t index)
{
    return &g_array_index(shadow->boundaries, struct boundary, index);
}

/* The latest, or NULL if there is none. */
struct boundary *shadow_boundary(const struct shadow *shadow);
/* Puts one above the top frame. */
void shadow_add_boundary(struct shadow *shadow, struct boundary boundary);
void shadow_keep_boundaries(struct shadow *shadow, size_t count);

/* Ends the calls above `top`, which have not returned, and the boundaries among them. */
void shadow_abandon(struct shadow *shadow, uint32_t top);
void shadow_end_all_calls(struct shadow *shadow);
/* Counting began in the middle of a call, and that call is over. */
void shadow_leave_first_chain(struct shadow *shadow);

static inline void charge_stack(struct shadow *shadow)
{
    shadow->stacks->nodes[shadow->frames[shadow->running].stack].self +=
        shadow->now - shadow->stack_charged_up_to;
    shadow->stack_charged_up_to = shadow->now;
}

static inline void charge_call(const struct shadow *shadow, const struct frame *frame)
{
    if (frame->calling)
        frame->calling->counts.inclusive += shadow->now - frame->charged_up_to;
}

/* Returns to the frame's caller only in part: resume does the rest. */
static inline void pop(struct shadow *shadow)
{
    const struct frame *frame = &shadow->frames[shadow->top--];
    charge_call(shadow, frame);
    if (frame->outer)
        shadow->frames[frame->outer].charged_up_to = shadow->now;
    else
        frame->entered_by->counts.outermost += shadow->now - frame->entered_at;
    frame->routine->innermost = frame->outer;
    shadow->running = frame->caller;
    shadow->at.last = frame->entered_by->site;
}

static inline void resume(struct shadow *shadow)
{
    struct frame *frame = &shadow->frames[shadow->running];
    charge_call(shadow, frame);
    frame->calling = NULL;
}

static inline void pop_down_to(struct shadow *shadow, uint32_t top)
{
    charge_stack(shadow);
    while (shadow->top > top)
        pop(shadow);
    resume(shadow);
}

/* The stack of a call that the running frame makes. */
static inline stack_index stack_of_callee(struct call_graph *graph, const struct shadow *shadow,
                                          const struct profile_function *function)
{
    stack_index child =
        *stack_tree_link(&graph->stacks, shadow->frames[shadow->running].stack, function);
    return G_LIKELY(child) ? child : shadow_add_stack(graph, shadow, function);
}

static inline struct edge *edge_to(struct call_graph *graph, const struct shadow *shadow,
                                   struct piece *target)
{
    struct edge *edge = shadow->at.last->latest;
    if (G_UNLIKELY(!edge || edge->target != target->as_target || !edge->listed))
        edge = call_sites_edge(&graph->sites, shadow->at.last, target);
    return edge;
}

/* Has the running frame start calling the target, and returns the edge. */
static inline struct edge *leave_for(struct call_graph *graph, struct shadow *shadow,
                                     struct piece *target)
{
    struct edge *edge = edge_to(graph, shadow, target);
    charge_stack(shadow);
    shadow->frames[shadow->running].calling = edge;
    shadow->frames[shadow->running].charged_up_to = shadow->now;
    return edge;
}

__attribute__((always_inline)) static inline void push(struct call_graph *graph,
                                                       struct shadow *shadow, struct edge *edge,
                                                       const struct piece *target,
                                                       program_address entry_rsp, uint32_t chain)
{
    struct routine *routine = target->routine;
    stack_index stack = stack_of_callee(graph, shadow, target->function);
    if (routine->innermost)
        charge_call(shadow, &shadow->frames[routine->innermost]);
    if (G_UNLIKELY(++shadow->top == shadow->capacity)) {
        shadow->capacity *= 2;
        shadow->frames = g_renew(struct frame, shadow->frames, shadow->capacity);
    }
    shadow->frames[shadow->top] = (struct frame){
        .entry_rsp = entry_rsp,
        .routine = routine,
        .stack = stack,
        .entered_by = edge,
        .entered_at = shadow->now,
        .caller = shadow->running,
        .chain = chain,
        .outer = routine->innermost,
    };
    routine->innermost = shadow->running = shadow->top;
}

__attribute__((always_inline)) static inline void
call(struct call_graph *graph, struct shadow *shadow, struct piece *target, program_address rsp)
{
    struct edge *edge = leave_for(graph, shadow, target);
    edge->counts.calls += edge->is_call * graph->times;
    push(graph, shadow, edge, target, rsp, shadow->top + 1);
}

#endif
