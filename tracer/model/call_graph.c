/* --call-graph: follows each thread's records with its shadow stack. */
#include "context_tree.h"
#include "fiber_calls.h"
#include "goroutine_calls.h"
#include "migration.h"
#include "suspended_calls.h"
#include "unwinding.h"

__attribute__((always_inline)) static inline void
end_piece(struct call_graph *graph, struct shadow *shadow, struct piece *piece, program_address rsp)
{
    const struct frame *top = &shadow->frames[shadow->top];
    if (piece->end == END_RETURN) {
        if (G_LIKELY(rsp == top->entry_rsp && top->chain > shadow->first_frame))
            pop_down_to(shadow, top->chain - 1);
        else
            unwind_at_branch(graph, shadow, piece, rsp + sizeof rsp);
    } else if (G_UNLIKELY(rsp > top->entry_rsp || rsp < shadow->lowest_rsp)) {
        unwind_at_branch(graph, shadow, piece, rsp);
    } else if (piece->end == END_CALL) {
        shadow->at.call_rsp = rsp - sizeof rsp;
    }
}

static void switch_to(struct call_graph *graph, struct shadow *next)
{
    const struct shadow *last = graph->present;
    if (last == next)
        return;
    context_tree_replay(graph);
    if (last)
        call_sites_hand_over(&graph->sites, last->part);
    for (uint32_t i = 1; last && i <= last->top; i++)
        last->frames[i].routine->innermost = 0;
    for (uint32_t i = 1; next && i <= next->top; i++) {
        const struct frame *frame = &next->frames[i];
        frame->routine->innermost = i;
        call_sites_list(&graph->sites, frame->entered_by);
        if (frame->calling)
            call_sites_list(&graph->sites, frame->calling);
    }
    graph->present = next;
}

static void bring_up_to_date(struct call_graph *graph, struct shadow *shadow)
{
    context_tree_replay(graph);
    switch_to(graph, shadow);
}

/* Makes it the present one, with all that it counts from now on belonging to this region. */
static void enter_region(struct call_graph *graph, struct shadow *shadow, uint32_t region)
{
    if (region != shadow->region) {
        bring_up_to_date(graph, shadow);
        shadow_end_all_calls(shadow);
        switch_to(graph, NULL);
        shadow->region = region;
        shadow->part = profile_part(graph->sites.profile, shadow->thread, region);
        shadow->frames[0].stack = stack_tree_root(&graph->stacks, region);
    }
    switch_to(graph, shadow);
}

__attribute__((always_inline)) static inline void
enter_piece(struct call_graph *graph, struct shadow *shadow, struct piece *piece)
{
    if (shadow->at.call_rsp) {
        call(graph, shadow, piece, shadow->at.call_rsp);
        graph->bypassing_calls -= graph->bypassing_calls > 0;
    } else if (piece->function != shadow->at.last->function) {
        shadow_jump(graph, shadow, piece, piece->is_entry);
    }
    shadow->at = (struct position){.last = piece};
    shadow->now += piece->count;
}

/* Whether a piece is called, and ends that call. */
static inline bool is_whole_call(const struct shadow *shadow, const struct piece *piece,
                                 const stream_word *record)
{
    return shadow->at.call_rsp && piece->end == END_RETURN &&
           shadow->at.call_rsp == rsp_at_end(piece, record) && !piece->routine->innermost &&
           !shadow->first_frame;
}

/* Counts what its frame would. */
static inline void count_whole_call(struct call_graph *graph, struct shadow *shadow,
                                    struct piece *piece)
{
    struct edge *edge = edge_to(graph, shadow, piece);
    edge->counts.calls += edge->is_call;
    edge->counts.inclusive += piece->count;
    edge->counts.outermost += piece->count;
    charge_stack(shadow);
    stack_index stack = stack_of_callee(graph, shadow, piece->function);
    graph->stacks.nodes[stack].self += piece->count;
    shadow->stack_charged_up_to = shadow->now += piece->count;
    shadow->at.call_rsp = 0;
    graph->bypassing_calls -= graph->bypassing_calls > 0;
}

/* For the few blocks after a change of stacks. */
G_GNUC_NO_INLINE static void run_landing(struct call_graph *graph, struct shadow *shadow,
                                         struct piece *piece, const struct stream_block *block,
                                         const stream_word *record)
{
    uint16_t counted = 0;
    if (shadow->landing.state == LANDING_DETACHED)
        goroutine_calls_enter(graph, shadow, piece);
    else
        counted = fiber_calls_enter(graph, shadow, piece, block);
    shadow->now -= counted;
    enter_piece(graph, shadow, piece);
    if (piece->end == END_PLAIN)
        return;
    program_address rsp = rsp_at_end(piece, record);
    if (shadow->landing.state == LANDING_SWITCHED)
        fiber_calls_branch(graph, shadow, piece, piece->end == END_RETURN ? rsp + sizeof rsp : rsp);
    else
        end_piece(graph, shadow, piece, rsp);
}

__attribute__((always_inline)) static inline void
follow(struct call_graph *graph, struct shadow *shadow, struct record_cursor rest)
{
    if (!rest.is_entered)
        enter_piece(graph, shadow, rest.piece);
    if (rest.piece->end != END_PLAIN)
        end_piece(graph, shadow, rest.piece, rsp_at_end(rest.piece, rest.record));
}

/* A return that reaches a boundary, and a handler's lowest rsp, are the shadow stack's to see. */
static bool can_use_contexts(const struct call_graph *graph, const struct shadow *shadow)
{
    return !graph->bypassing_calls && !shadow->landing.state &&
           shadow->top >= shadow->first_frame && !shadow->lowest_rsp;
}

/* Returns the last piece that it has dealt with, or else the batch's end. */
G_GNUC_NO_INLINE static struct record_cursor
run_with_contexts(struct call_graph *graph, struct record_cursor from, struct piece_reader *reader)
{
    struct record_cursor rest = context_tree_add(graph, from, reader);
    if (rest.piece)
        follow(graph, graph->present, rest);
    return rest;
}

static void run(struct model *model, void *thread, struct stream_batch *batch)
{
    struct call_graph *graph = (struct call_graph *)model;
    struct shadow *shadow = thread;
    enter_region(graph, shadow, batch->region);
    struct piece_reader reader = call_sites_reader(&graph->sites, batch);
    const stream_word *record = batch->next;
    for (struct piece *piece = read_first_piece(&graph->sites, &reader, record); piece;) {
        struct record_cursor cursor = {record, piece, false};
        if (G_UNLIKELY(can_use_contexts(graph, shadow))) {
            cursor = run_with_contexts(graph, cursor, &reader);
            record = cursor.record;
            if (!cursor.piece)
                break;
        } else if (G_UNLIKELY(shadow->landing.state)) {
            run_landing(graph, shadow, piece, batch->blocks[record_block_index(record)], record);
        } else if (is_whole_call(shadow, piece, record)) {
            count_whole_call(graph, shadow, piece);
        } else {
            follow(graph, shadow, cursor);
        }
        piece = cursor.piece->next;
        if (!piece) {
            record = record_after(record);
            piece = read_first_piece(&graph->sites, &reader, record);
        }
    }
    batch->next = record;
}

static void note(struct model *model, void *thread, const struct stream_event *event)
{
    struct call_graph *graph = (struct call_graph *)model;
    struct shadow *shadow = thread;
    context_tree_replay(graph);
    bool enters = event->kind == STREAM_REGION_OPENED || event->kind == STREAM_CALL_RESUMED;
    enter_region(graph, shadow, enters ? event->region : shadow->region);
    switch (event->kind) {
    case STREAM_CALL_EXCLUDED:
        unwinding_skip_call(shadow, event->rsp);
        break;
    case STREAM_EXCLUDED_CALL_LEFT:
        unwind_to(shadow, event->rsp);
        break;
    case STREAM_REGION_OPENED:
        if (event->is_call && !shadow->top)
            shadow->at.call_rsp = event->rsp;
        break;
    case STREAM_CALL_SUSPENDED:
        if (event->goroutine)
            goroutine_calls_yield(shadow, event);
        else
            fiber_calls_suspend(shadow, event->rsp);
        break;
    case STREAM_CALL_RESUMED:
        if (event->goroutine)
            goroutine_calls_resume(graph, shadow, event);
        else
            fiber_calls_resume(graph, shadow, event->rsp);
        break;
    case STREAM_CALL_DROPPED:
        goroutine_calls_drop(shadow, event->goroutine);
        break;
    case STREAM_HANDLER_ENTERED:
        if (shadow->top || shadow->at.call_rsp || shadow->landing.state)
            unwinding_enter_handler(shadow, event);
        break;
    case STREAM_HANDLER_LEFT:
        unwinding_leave_handler(shadow, event);
        break;
    case STREAM_STACK_SWITCHED:
        fiber_calls_note_load(shadow, event);
        break;
    case STREAM_GO_STACK_SWITCHED:
        goroutine_calls_note_load(shadow, event);
        break;
    case STREAM_GOROUTINE_YIELDS:
        goroutine_calls_yield(shadow, event);
        break;
    case STREAM_GOROUTINE_RESUMES:
        goroutine_calls_resume(graph, shadow, event);
        break;
    default:
        fiber_calls_leave_region(shadow);
    }
}

static struct shadow *new_shadow(struct call_graph *graph)
{
    enum { FIRST_CAPACITY = 16 };
    struct shadow *shadow = g_new(struct shadow, 1);
    *shadow = (struct shadow){
        .at.last = graph->sites.nowhere,
        .frames = g_new(struct frame, FIRST_CAPACITY),
        .stacks = &graph->stacks,
        .capacity = FIRST_CAPACITY,
        .boundaries = g_array_new(false, false, sizeof(struct boundary)),
    };
    shadow->frames[0] = (struct frame){.entry_rsp = UNKNOWN_RSP,
                                       .stack = stack_tree_root(&graph->stacks, NO_REGION)};
    shadow->region = NO_REGION;
    return shadow;
}

/* The child is in its parent's calls, with a clock of its own. */
static struct shadow *forked_shadow(const struct shadow *parent)
{
    struct shadow *shadow = g_memdup2(parent, sizeof *parent);
    shadow->now = shadow->stack_charged_up_to = 0;
    shadow->capacity = parent->top + 1;
    shadow->frames = g_memdup2(parent->frames, shadow->capacity * sizeof(struct frame));
    shadow->boundaries = g_array_copy(parent->boundaries);
    for (uint32_t i = 0; i <= shadow->top; i++)
        shadow->frames[i].entered_at = shadow->frames[i].charged_up_to = 0;
    return shadow;
}

static struct suspended_calls *suspended_calls_of(const struct call_graph *graph, uint32_t process,
                                                  const struct shadow *parent)
{
    GHashTableIter shadows;
    g_hash_table_iter_init(&shadows, graph->shadows);
    for (const struct shadow *other; g_hash_table_iter_next(&shadows, (void **)&other, NULL);)
        if (other->suspended->process == process)
            return other->suspended;
    return suspended_calls_new(process, parent ? parent->suspended : NULL);
}

static void *begin_thread(struct model *model, const struct stream_thread *thread, void *parent)
{
    struct call_graph *graph = (struct call_graph *)model;
    context_tree_replay(graph);
    struct shadow *shadow = parent ? forked_shadow(parent) : new_shadow(graph);
    shadow->thread = thread->thread_index;
    shadow->part = profile_part(graph->sites.profile, shadow->thread, shadow->region);
    shadow->is_whole = thread->is_whole;
    shadow->suspended = suspended_calls_of(graph, thread->process_index, parent);
    shadow->suspended->threads++;
    g_hash_table_add(graph->shadows, shadow);
    return shadow;
}

static void end_thread(struct model *model, void *thread)
{
    struct call_graph *graph = (struct call_graph *)model;
    struct shadow *shadow = thread;
    bring_up_to_date(graph, shadow);
    migration_release_all(shadow);
    shadow_end_all_calls(shadow);
    switch_to(graph, NULL);
    g_hash_table_remove(graph->shadows, shadow);
    if (--shadow->suspended->threads == 0)
        suspended_calls_free(shadow->suspended);
    g_array_unref(shadow->boundaries);
    g_free(shadow->frames);
    g_free(shadow);
}

static void finish(struct model *model)
{
    struct call_graph *graph = (struct call_graph *)model;
    stack_tree_finish(&graph->stacks, graph->sites.profile);
    context_tree_free(graph->contexts);
    call_sites_clear(&graph->sites);
    g_hash_table_unref(graph->shadows);
    g_free(graph);
}

struct model *call_graph_new(struct profile *profile)
{
    struct call_graph *graph = g_new0(struct call_graph, 1);
    graph->model = (struct model){begin_thread, run, note, end_thread, finish, NULL};
    call_sites_init(&graph->sites, profile);
    stack_tree_init(&graph->stacks);
    graph->contexts = context_tree_new();
    graph->times = 1;
    graph->shadows = g_hash_table_new(NULL, NULL);
    return &graph->model;
}
