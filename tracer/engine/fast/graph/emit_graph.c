/* Writes a graph's blocks and the branches between them. Until an edge's counter is raised, the
 * branch before it has not happened. */
#include "../emit.h"
#include "graph.h"

struct inner_jump {
    uint8_t *skip;
    uint8_t block;
};

struct writer {
    struct emitter *emitter;
    struct graph *graph;
    size_t calls_done, detours_done; /* among the emitter's departures */
    size_t jump_count;
    struct inner_jump jumps[2 * MOST_BLOCKS];
};

static uint8_t successor(const struct graph *graph, size_t block, enum way way)
{
    return way == WAY_TAKEN ? graph->nodes[block].taken : graph->nodes[block].onward;
}

static bool has_counter(const struct graph *graph, size_t block, enum way way)
{
    return graph->nodes[block].counters[way] < DERIVED;
}

static struct entry exit_entry(const struct graph *graph, size_t block, enum way way)
{
    return (struct entry){graph_destination(graph, block, way), graph->path.entry.variant};
}

static void add_jump(struct writer *writer, uint8_t *skip, uint8_t block)
{
    writer->jumps[writer->jump_count++] = (struct inner_jump){skip, block};
}

/* True if it falls into the next block, which it does only if it `may_fall`. */
static bool emit_way(struct writer *writer, size_t block, enum way way, bool may_fall)
{
    struct emitter *emitter = writer->emitter;
    const struct graph *graph = writer->graph;
    uint8_t to = successor(graph, block, way);
    if (has_counter(graph, block, way))
        emit_raise(emitter, graph->nodes[block].counters[way], graph_raising(graph, block, way));
    uint16_t spilled = emitter->state.spilled;
    if (graph_last_step(graph, block)->form->flow == FLOW_LOOP)
        spilled &= ~(1U << GPR_RCX);
    emitter->state = to == OUTSIDE
                         ? (struct mark){.whereabouts = AT_EXIT, .at = emitter->draft.exit_count}
                         : (struct mark){.at = graph->path.blocks[to].at};
    emitter->state.spilled = spilled;
    emit_mark(emitter);
    emit_give_back_all(emitter, LOOKUP_REGISTERS);
    if (to == OUTSIDE)
        emit_leave(emitter, exit_entry(graph, block, way));
    else if (may_fall && to == block + 1)
        return true;
    else
        add_jump(writer, asm_skip_far(&emitter->code), to);
    return false;
}

static enum way jumping_way(const struct graph *graph, size_t block)
{
    return graph->plans[block].inverted ? WAY_ONWARD : WAY_TAKEN;
}

static bool emit_fork(struct writer *writer, const struct path_step *step)
{
    struct emitter *emitter = writer->emitter;
    const struct graph *graph = writer->graph;
    enum way away = jumping_way(graph, step->block);
    unsigned condition = step->form->condition ^ (away == WAY_ONWARD);
    uint8_t to = successor(graph, step->block, away);
    if (has_counter(graph, step->block, away))
        emitter->departures[emitter->departure_count++] =
            (struct departure){step, emitter->state, asm_skip_far_if(&emitter->code, condition)};
    else if (to == OUTSIDE)
        emit_leave_if(emitter, condition, exit_entry(graph, step->block, away));
    else
        add_jump(writer, asm_skip_far_if(&emitter->code, condition), to);
    return emit_way(writer, step->block, away == WAY_TAKEN ? WAY_ONWARD : WAY_TAKEN, true);
}

/* `loop` has only a short form, and can be undone only if rcx is saved. */
static bool emit_loop_fork(struct writer *writer, const struct path_step *step)
{
    struct emitter *emitter = writer->emitter;
    struct code *code = &emitter->code;
    emit_borrow(emitter, GPR_RCX);
    struct mark before = emitter->state;
    asm_bytes(code, step_bytes(emitter->path, step), step->form->length);
    uint8_t *taken = code->next;
    uint8_t *not_taken = asm_skip(code);
    asm_land(code, taken);
    emit_way(writer, step->block, WAY_TAKEN, false);
    asm_land(code, not_taken);
    emitter->state = before;
    emit_mark(emitter);
    return emit_way(writer, step->block, WAY_ONWARD, true);
}

/* True if it falls into the next block. */
static bool emit_last_step(struct writer *writer, const struct path_step *step)
{
    struct emitter *emitter = writer->emitter;
    switch (step->form->flow) {
    case FLOW_CONDITIONAL:
        return emit_fork(writer, step);
    case FLOW_LOOP:
        return emit_loop_fork(writer, step);
    case FLOW_INDIRECT_JUMP:
    case FLOW_RETURN:
        emit_indirect(emitter, step);
        return false;
    case FLOW_CALL:
    case FLOW_INDIRECT_CALL:
        writer->graph->nodes[step->block].return_check = emit_paired_call(emitter, step);
        break;
    case FLOW_JUMP:
        break;
    default:
        emit_falling_through(emitter, step);
        emit_position(emitter, step->at + step->form->length);
        emit_pending_frame_check(emitter);
    }
    return emit_way(writer, step->block, WAY_ONWARD, true);
}

static void emit_block_start(struct writer *writer, size_t index, bool is_fallen_into)
{
    struct emitter *emitter = writer->emitter;
    const struct block *block = &emitter->path->blocks[index];
    const struct block_plan *plan = &writer->graph->plans[index];
    struct node *node = &writer->graph->nodes[index];
    struct entry entry = emitter->path->entry;
    entry.address = index == 0 ? entry.address : block->address;
    struct entrance *entrance =
        node->counters[WAY_IN] == DERIVED ? emitter_add_entrance(emitter, entry) : NULL;
    if (entrance && plan->wants_landing && !is_fallen_into) {
        emit_landing(emitter, entrance, block->at);
        emit_give_back_all(emitter, LOOKUP_REGISTERS);
    }
    emitter->state = (struct mark){.at = block->at};
    emit_mark(emitter);
    if (plan->aligned)
        asm_nops(&emitter->code, -code_here(&emitter->code) % LOOP_ALIGNMENT);
    node->start = emitter_here(emitter);
    if (entrance)
        entrance->body = node->start;
}

static bool emit_block(struct writer *writer, size_t index, bool is_fallen_into)
{
    struct emitter *emitter = writer->emitter;
    const struct path_step *step = &emitter->path->steps[writer->graph->plans[index].first_step];
    const struct path_step *last = graph_last_step(writer->graph, index);
    emit_block_start(writer, index, is_fallen_into);
    emitter->counter_base = writer->graph->nodes[index].counters[WAY_THROUGH];
    emitter->unchecked = emitter->path->can_change ? step : NULL;
    emitter->rsp_may_have_risen = false;
    for (; step < last; step++) {
        emit_before_step(emitter, step);
        emit_falling_through(emitter, step);
    }
    emit_before_step(emitter, last);
    return emit_last_step(writer, last);
}

static void emit_call_stubs(struct writer *writer)
{
    struct emitter *emitter = writer->emitter;
    for (; writer->calls_done < emitter->departure_count; writer->calls_done++)
        if (is_call(emitter->departures[writer->calls_done].step->form->flow))
            emit_call_stub(emitter, &emitter->departures[writer->calls_done]);
}

/* The counters of branches that jump. */
static void emit_detours(struct writer *writer)
{
    struct emitter *emitter = writer->emitter;
    for (; writer->detours_done < emitter->departure_count; writer->detours_done++) {
        const struct departure *detour = &emitter->departures[writer->detours_done];
        size_t block = detour->step->block;
        if (is_call(detour->step->form->flow))
            continue;
        asm_land_far(&emitter->code, detour->skip);
        emitter->state = detour->state;
        emit_mark(emitter);
        emit_way(writer, block, jumping_way(writer->graph, block), false);
    }
}

void emit_graph(struct emitter *emitter, struct graph *graph)
{
    static struct writer writer;
    size_t blocks = graph->path.block_count;
    writer.emitter = emitter;
    writer.graph = graph;
    writer.calls_done = writer.detours_done = writer.jump_count = 0;
    emitter->draft.nodes = graph->nodes;
    bool falls = false;
    for (size_t i = 0; i < blocks; i++) {
        falls = emit_block(&writer, i, falls);
        if (falls)
            continue;
        emit_call_stubs(&writer);
        /* Detours are rare, and stay out of the way of blocks that are known to run. */
        if (i + 1 == blocks || graph->plans[i + 1].expected.ways[WAY_THROUGH] == 0)
            emit_detours(&writer);
    }
    for (size_t i = 0; i < writer.jump_count; i++)
        asm_aim_far(&emitter->code, writer.jumps[i].skip,
                    arena_address(emitter->arena, graph->nodes[writer.jumps[i].block].start));
}
