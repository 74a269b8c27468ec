#include "context_tree.h"
#include "huge_memory.h"

#include <string.h>

/* More slots save no time, since they miss the CPU's caches. */
enum { SLOTS = 1 << 14, MOST_CONTEXTS = SLOTS / 4 };
/* A replay makes a call's jumps again for each of their alternatives. */
enum { MOST_JUMPS = 32 };
/* A tree that is hardly entered twice, as in a divide-and-conquer recursion, costs more than it
 * saves. So many calls then bypass it. */
enum { LEAST_ENTRIES_PER_CONTEXT = 6, BYPASSING_CALLS = 256 * MOST_CONTEXTS };

struct context {
    _Alignas(64) struct context *parent; /* NULL in a free slot */
    struct piece *site, *target;         /* an as_site and an as_target; with the parent, the key */
    uint64_t entries, self;
    struct context *first_child, *sibling;
    unsigned jumps; /* since the latest call: 0 if it is one */
};

struct open_call {
    program_address entry_rsp;
    struct context *caller;
    struct piece *site;
};

/* Closed calls that follow each other in a record add the same to a context each time. So once
 * they have gone through the tree, they are only counted here, until the next replay. */
struct repetition {
    struct context *context;
    struct piece *site; /* of the first call; with the context, the key */
    struct piece *last_site, *last_return;
    uint64_t times;
};

enum { REPETITION_BITS = 11 };

struct context_tree {
    struct context slots[SLOTS], root;
    struct repetition repetitions[1 << REPETITION_BITS];
    struct repetition *used_repetitions[1 << REPETITION_BITS];
    size_t repetition_count;
    struct context *current;
    struct open_call *top;
    size_t count;
    uint64_t replayed_contexts, replayed_entries; /* since it was last judged */
    struct context *used[MOST_CONTEXTS];
    struct open_call calls[1 + MOST_CONTEXTS]; /* the first is the shadow stack's top */
};

struct context_tree *context_tree_new(void)
{
    struct context_tree *tree = huge_memory_new(sizeof *tree);
    memset(tree, 0, sizeof *tree);
    tree->current = &tree->root;
    tree->top = tree->calls;
    return tree;
}

void context_tree_free(struct context_tree *tree)
{
    free(tree);
}

static void enter(struct call_graph *graph, const struct context *context, uint64_t times,
                  program_address rsp)
{
    struct shadow *shadow = graph->present;
    graph->times = times;
    shadow->at.last = context->site;
    if (context->jumps)
        shadow_jump(graph, shadow, context->target, context->target->is_entry);
    else
        call(graph, shadow, context->target, rsp);
}

/* Makes the context's latest call and the jumps since, without counting them. */
static void enter_again(struct call_graph *graph, const struct context *context,
                        program_address rsp)
{
    if (context->jumps)
        enter_again(graph, context->parent, rsp);
    enter(graph, context, 0, rsp);
}

/* Returns from a context that has no child left. Gives the next to replay, or NULL. */
static const struct context *leave(struct call_graph *graph, const struct context *context)
{
    struct shadow *shadow = graph->present;
    for (; context != &graph->contexts->root; context = context->parent) {
        pop_down_to(shadow, shadow->frames[shadow->top].chain - 1);
        while (context->jumps && !context->sibling)
            context = context->parent;
        if (context->jumps)
            enter_again(graph, context->parent, UNKNOWN_RSP);
        if (context->sibling)
            return context->sibling;
    }
    return NULL;
}

static void judge(struct call_graph *graph)
{
    struct context_tree *tree = graph->contexts;
    if (tree->replayed_contexts < MOST_CONTEXTS)
        return;
    if (tree->replayed_entries < LEAST_ENTRIES_PER_CONTEXT * tree->replayed_contexts)
        graph->bypassing_calls = BYPASSING_CALLS;
    tree->replayed_contexts = tree->replayed_entries = 0;
}

static void empty(struct context_tree *tree)
{
    tree->replayed_contexts += tree->count;
    while (tree->count > 0) {
        struct context *context = tree->used[--tree->count];
        tree->replayed_entries += context->entries;
        context->parent = NULL;
    }
    tree->root = (struct context){0};
    tree->current = &tree->root;
    tree->top = tree->calls;
}

/* The parent takes no multiplication, since each lookup waits for the one before. */
static inline struct context *first_slot(struct context_tree *tree, const struct context *parent,
                                         const struct piece *site, const struct piece *target)
{
    uint64_t edge = ((uintptr_t)site + 8 * (uintptr_t)target) * GOLDEN_RATIO >> 32;
    uint64_t offset = (edge + 5 * (uintptr_t)parent) & (SLOTS - 1) * sizeof *parent;
    return (struct context *)(void *)((char *)tree->slots + offset);
}

static inline bool has_key(const struct context *context, const struct context *parent,
                           const struct piece *site, const struct piece *target)
{
    return context->parent == parent && context->site == site && context->target == target;
}

/* NULL if the tree is full. */
G_GNUC_NO_INLINE static struct context *find_or_add(struct call_graph *graph,
                                                    struct context *parent, struct piece *from,
                                                    struct piece *to, unsigned jumps)
{
    struct context_tree *tree = graph->contexts;
    struct piece *site = call_sites_site(&graph->sites, from);
    struct piece *target = call_sites_target(&graph->sites, to);
    struct context *context = first_slot(tree, parent, site, target);
    for (; context->parent; context = tree->slots + (context + 1 - tree->slots) % SLOTS)
        if (has_key(context, parent, site, target))
            return context;
    if (tree->count == MOST_CONTEXTS || jumps > MOST_JUMPS)
        return NULL;
    *context =
        (struct context){parent, site, target, .sibling = parent->first_child, .jumps = jumps};
    return parent->first_child = tree->used[tree->count++] = context;
}

/* The state of context_tree_add, which is to stay in registers. */
struct walk {
    struct context_tree *tree;
    struct context *context;
    struct open_call *top;
    struct position at;
    uint64_t times; /* that each piece counts */
};

__attribute__((always_inline)) static inline bool
descend(struct call_graph *graph, struct walk *walk, struct piece *to, bool jumps)
{
    struct piece *from = walk->at.last;
    struct context *child = first_slot(walk->tree, walk->context, from->as_site, to->as_target);
    if (G_UNLIKELY(!has_key(child, walk->context, from->as_site, to->as_target))) {
        child = find_or_add(graph, walk->context, from, to, jumps ? walk->context->jumps + 1 : 0);
        if (!child)
            return false;
    }
    child->entries += walk->times;
    walk->context = child;
    return true;
}

/* A jump from the root would change the shadow stack's own frames, and one from a call is a return
 * that has missed its caller. */
__attribute__((always_inline)) static inline bool add_piece(struct call_graph *graph,
                                                            struct walk *walk, struct piece *piece)
{
    if (walk->at.call_rsp) {
        struct open_call call = {walk->at.call_rsp, walk->context, walk->at.last};
        if (!descend(graph, walk, piece, false))
            return false;
        *++walk->top = call;
    } else if (G_UNLIKELY(piece->function != walk->at.last->function) &&
               (walk->top == walk->tree->calls || walk->at.last->end == END_CALL ||
                !descend(graph, walk, piece, true))) {
        return false;
    }
    walk->at = (struct position){.last = piece};
    walk->context->self += piece->count * walk->times;
    return true;
}

__attribute__((always_inline)) static inline bool
add_branch(struct walk *walk, const struct piece *piece, program_address rsp)
{
    if (piece->end == END_RETURN) {
        if (G_UNLIKELY(rsp != walk->top->entry_rsp || walk->top == walk->tree->calls))
            return false;
        walk->context = walk->top->caller;
        walk->at.last = walk->top->site;
        walk->top--;
        return true;
    }
    if (G_UNLIKELY(rsp > walk->top->entry_rsp))
        return false;
    if (piece->end == END_CALL)
        walk->at.call_rsp = rsp - sizeof rsp;
    return true;
}

/* No step can fail, since the calls have gone this way before. */
static void add_repetition(struct call_graph *graph, const struct repetition *repetition)
{
    const program_address any_rsp = UINT64_C(1) << 40;
    struct open_call calls[1 + STREAM_MOST_JOINED_INSTRUCTIONS];
    calls[0].entry_rsp = UNKNOWN_RSP;
    struct piece *piece = repetition->site;
    struct walk walk = {
        graph->contexts, repetition->context, calls, {.last = piece}, repetition->times};
    for (; walk.times && piece != repetition->last_return; piece = piece->next) {
        if (piece->end != END_PLAIN)
            add_branch(&walk, piece, any_rsp + piece->rsp_offset);
        add_piece(graph, &walk, piece->next);
    }
}

/* Whether a record goes on in the same function and frame, up to another closed call. */
static bool calls_again(const struct piece *site, const struct piece *next)
{
    return next && next->ends_in_closed_call && next->function == site->function &&
           next->rsp_word == site->rsp_word && next->rsp_offset <= site->rsp_offset;
}

G_GNUC_NO_INLINE static void begin_repetition(struct call_graph *graph, struct repetition *slot,
                                              struct context *context, struct piece *site)
{
    struct context_tree *tree = graph->contexts;
    if (slot->site)
        add_repetition(graph, slot);
    else
        NEXT_IN(tree->used_repetitions, tree->repetition_count) = slot;
    *slot = (struct repetition){context, site, site, call_sites_closing_return(site), 0};
    while (calls_again(site, slot->last_return->next)) {
        slot->last_site = slot->last_return->next;
        slot->last_return = call_sites_closing_return(slot->last_site);
    }
}

/* After a closed call's branch. Returns the last piece that it has dealt with. */
__attribute__((always_inline)) static inline struct piece *
repeat_calls(struct call_graph *graph, struct walk *walk, struct piece *site)
{
    struct repetition *slot =
        &walk->tree->repetitions[pointer_pair_bits(site, walk->context, REPETITION_BITS)];
    if (G_UNLIKELY(slot->context != walk->context || slot->site != site)) {
        begin_repetition(graph, slot, walk->context, site);
        return site;
    }
    slot->times++;
    walk->at = (struct position){.last = slot->last_site};
    return slot->last_return;
}

__attribute__((always_inline)) static inline struct record_cursor
add_records(struct call_graph *graph, struct walk *walk, struct record_cursor from,
            struct piece_reader *reader)
{
    const stream_word *record = from.record;
    for (struct piece *piece = from.piece;;) {
        if (G_UNLIKELY(!add_piece(graph, walk, piece)))
            return (struct record_cursor){record, piece, false};
        if (piece->end != END_PLAIN) {
            if (G_UNLIKELY(!add_branch(walk, piece, rsp_at_end(piece, record))))
                return (struct record_cursor){record, piece, true};
            if (piece->ends_in_closed_call)
                piece = repeat_calls(graph, walk, piece);
        }
        piece = piece->next;
        if (piece)
            continue;
        record = record_after(record);
        piece = read_first_piece(&graph->sites, reader, record);
        if (!piece)
            return (struct record_cursor){record, NULL, false};
    }
}

struct record_cursor context_tree_add(struct call_graph *graph, struct record_cursor from,
                                      struct piece_reader *reader)
{
    struct context_tree *tree = graph->contexts;
    struct shadow *shadow = graph->present;
    struct walk walk = {tree, tree->current, tree->top, shadow->at, 1};
    tree->calls[0].entry_rsp = shadow->frames[shadow->top].entry_rsp;
    struct piece_reader own_reader = *reader;
    struct record_cursor rest = add_records(graph, &walk, from, &own_reader);
    reader->ahead = own_reader.ahead;
    tree->current = walk.context;
    tree->top = walk.top;
    shadow->at = walk.at;
    if (rest.piece)
        context_tree_replay(graph);
    return rest;
}

static void end_repetitions(struct call_graph *graph)
{
    struct context_tree *tree = graph->contexts;
    while (tree->repetition_count > 0) {
        struct repetition *slot = tree->used_repetitions[--tree->repetition_count];
        add_repetition(graph, slot);
        *slot = (struct repetition){0};
    }
}

void context_tree_replay(struct call_graph *graph)
{
    struct context_tree *tree = graph->contexts;
    struct shadow *shadow = graph->present;
    if (!shadow)
        return;
    end_repetitions(graph);
    shadow->now += tree->root.self;
    const struct position at = shadow->at;
    for (const struct context *context = tree->root.first_child; context;
         context = context->first_child ? context->first_child : leave(graph, context)) {
        enter(graph, context, context->entries, UNKNOWN_RSP);
        shadow->now += context->self;
    }
    for (const struct open_call *open = tree->calls + 1; open <= tree->top; open++)
        enter_again(graph, open < tree->top ? open[1].caller : tree->current, open->entry_rsp);
    shadow->at = at;
    graph->times = 1;
    empty(tree);
    judge(graph);
}
