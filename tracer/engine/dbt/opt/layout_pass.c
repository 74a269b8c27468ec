/* Orders the blocks of a graph that runs often, in the chains of Pettis and Hansen: the busiest
 * edges fall through, and what has not run goes last. Short loops are unrolled, since an increment
 * takes several cycles. */
#include "passes.h"

#include <stdlib.h>

enum { NONE = OUTSIDE };

struct link {
    uint64_t weight;
    uint8_t from, to;
};

struct layout {
    const struct graph *unordered;
    const struct tuning *tuning;
    uint8_t next[MOST_BLOCKS], previous[MOST_BLOCKS]; /* in chains that fall through */
    uint8_t order[MOST_BLOCKS];
    uint8_t places[MOST_BLOCKS + 1]; /* of each block's first copy, and OUTSIDE for that */
    struct stretch {
        uint8_t blocks, copies;
    } stretches[MOST_BLOCKS]; /* by the place in the order where they start */
};

static int heaviest_first(const void *one, const void *other)
{
    const struct link *a = one, *b = other;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : a->from - b->from;
}

static bool may_fall(const struct graph *graph, struct link link)
{
    if (link.to == 0 || link.to == OUTSIDE)
        return false;
    const struct block_plan *to = &graph->plans[link.to];
    if (has_prologue(to) && to->expected.ways[WAY_IN] > link.weight)
        return false;
    return link.weight > 0 || (link.to == link.from + 1 && graph_runs(graph, link.from) == 0 &&
                               graph_runs(graph, link.to) == 0);
}

static void join(struct layout *layout, struct link link)
{
    if (layout->next[link.from] != NONE || layout->previous[link.to] != NONE)
        return;
    for (size_t block = link.to; block != NONE; block = layout->next[block])
        if (block == link.from)
            return;
    layout->next[link.from] = link.to;
    layout->previous[link.to] = link.from;
}

static void make_chains(struct layout *layout)
{
    const struct graph *graph = layout->unordered;
    struct link links[2 * MOST_BLOCKS];
    size_t count = 0;
    for (size_t i = 0; i < graph->block_count; i++) {
        const struct block *block = &graph->blocks[i];
        struct link onward = {graph_flow(graph, i, WAY_ONWARD), (uint8_t)i, block->onward};
        struct link taken = {graph_flow(graph, i, WAY_TAKEN), (uint8_t)i, block->taken};
        layout->next[i] = layout->previous[i] = NONE;
        /* An edge that needs a jump of its own gains more by falling through. */
        if (!is_conditional(&graph->blocks[i]))
            onward.weight += onward.weight / 4;
        if (may_fall(graph, onward))
            links[count++] = onward;
        if (may_fall(graph, taken))
            links[count++] = taken;
    }
    qsort(links, count, sizeof *links, heaviest_first);
    for (size_t i = 0; i < count; i++)
        join(layout, links[i]);
}

static void order_chains(struct layout *layout)
{
    const struct graph *graph = layout->unordered;
    struct link heads[MOST_BLOCKS];
    size_t count = 0, placed = 0;
    for (size_t i = 0; i < graph->block_count; i++)
        if (layout->previous[i] == NONE)
            heads[count++] =
                (struct link){i == 0 ? UINT64_MAX : graph_runs(graph, i), (uint8_t)i, 0};
    qsort(heads, count, sizeof *heads, heaviest_first);
    for (size_t i = 0; i < count; i++)
        for (uint8_t block = heads[i].from; block != NONE; block = layout->next[block])
            layout->order[placed++] = block;
}

/* What a graph has room for, or what blocks take of that. */
struct room {
    size_t blocks, instructions, bytes;
};

static bool turns_often(const struct layout *layout, size_t latch, size_t head)
{
    const struct graph *graph = layout->unordered;
    const struct block_plan *plan = &graph->plans[latch];
    uint64_t runs = graph_runs(graph, head);
    return plan->loop_head == head && graph_flow(graph, latch, plan->loop_way) >
                                          runs - runs / layout->tuning->turns_worth_unrolling;
}

static bool take_room(struct room *spare, struct room loop, size_t times)
{
    if (spare->blocks < times * loop.blocks || spare->instructions < times * loop.instructions ||
        spare->bytes < times * loop.bytes)
        return false;
    spare->blocks -= times * loop.blocks;
    spare->instructions -= times * loop.instructions;
    spare->bytes -= times * loop.bytes;
    return true;
}

/* The short loop that starts at this block, or else just the block. */
static struct stretch find_loop(const struct layout *layout, size_t head, struct room *spare)
{
    const struct block *blocks = layout->unordered->blocks;
    struct room loop = {0};
    for (size_t i = head; i != NONE && !blocks[i].calls; i = layout->next[i]) {
        loop.blocks++;
        loop.instructions += blocks[i].instructions;
        loop.bytes += blocks[i].size + 1U;
        size_t copies = layout->tuning->most_unrolled / loop.instructions;
        if (copies < 2)
            break;
        if (turns_often(layout, i, head) && take_room(spare, loop, copies - 1))
            return (struct stretch){(uint8_t)loop.blocks, (uint8_t)copies};
    }
    return (struct stretch){1, 1};
}

static void find_places(struct layout *layout)
{
    const struct graph *all = layout->unordered;
    struct room spare = {MOST_BLOCKS - all->block_count, MOST_INSTRUCTIONS - all->instruction_count,
                         MOST_BYTES - 1 - all->size};
    layout->places[OUTSIDE] = OUTSIDE;
    for (size_t first = 0, place = 0; first < all->block_count;) {
        struct stretch stretch = find_loop(layout, layout->order[first], &spare);
        layout->stretches[first] = stretch;
        for (size_t i = 0; i < stretch.blocks; i++)
            layout->places[layout->order[first++]] = (uint8_t)(place + i);
        place += (size_t)stretch.blocks * stretch.copies;
    }
}

static void place_block(struct graph *graph, const struct layout *layout, size_t from,
                        size_t copies)
{
    const struct graph *unordered = layout->unordered;
    const struct block *original = &unordered->blocks[from];
    size_t place = graph->block_count;
    struct block_plan *plan = graph_begin_block(graph, original->address, original->origin);
    const struct instruction_form *forms[UINT8_MAX];
    for (size_t i = 0; i < original->instructions; i++)
        forms[i] = graph_first_instruction(unordered, from)[i].form;
    graph_add(graph, forms, original->instructions, unordered->bytes + original->at);
    struct block *block = &graph->blocks[place];
    uint16_t first_instruction = plan->first_instruction;
    *plan = unordered->plans[from];
    plan->first_instruction = first_instruction;
    plan->loop_head = layout->places[plan->loop_head];
    for (enum way way = 0; way < WAY_IN; way++)
        plan->expected.ways[way] = (plan->expected.ways[way] + copies - 1) / copies;
    uint16_t at = block->at;
    *block = *original;
    block->at = at;
    block->onward = layout->places[original->onward];
    block->taken = layout->places[original->taken];
}

/* The edges within the loop lead to the blocks of the same turn. */
static void make_later_turn(struct graph *graph, size_t head, size_t blocks, size_t turn)
{
    size_t place = graph->block_count - 1;
    struct block_plan *plan = &graph->plans[place];
    graph->blocks[place].is_clone = true;
    plan->wants_entry_point = plan->aligned = false;
    plan->entry_kinds = 0;
    for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
        uint8_t *to = graph_successor(graph, place, way);
        if (*to - head < blocks)
            *to += turn * blocks;
    }
}

static void place_stretch(struct graph *graph, const struct layout *layout, size_t first)
{
    struct stretch stretch = layout->stretches[first];
    size_t head = graph->block_count;
    for (size_t turn = 0; turn < stretch.copies; turn++) {
        for (size_t i = 0; i < stretch.blocks; i++) {
            place_block(graph, layout, layout->order[first + i], stretch.copies);
            if (turn > 0)
                make_later_turn(graph, head, stretch.blocks, turn);
        }
        size_t latch = graph->block_count - 1;
        if (turn + 1 < stretch.copies)
            *graph_successor(graph, latch, graph->plans[latch].loop_way) = (uint8_t)(latch + 1);
    }
}

/* A rare branch may leave an unrolled loop and come back into its middle. It joins the last turn:
 * from an earlier one it could be reached again, and the thread would never leave the graph. */
static void rejoin_last_turn(struct graph *graph, size_t head, struct stretch stretch)
{
    for (size_t i = 0; stretch.copies > 1 && i < graph->block_count; i++) {
        if (i - head < (size_t)stretch.blocks * stretch.copies)
            continue;
        for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
            uint8_t *to = graph_successor(graph, i, way);
            if (*to > head && *to < head + stretch.blocks)
                *to += (stretch.copies - 1) * stretch.blocks;
        }
    }
}

void graph_lay_out(struct graph *graph, const struct graph *unordered, const struct tuning *tuning)
{
    static struct layout layout;
    layout.unordered = unordered;
    layout.tuning = tuning;
    make_chains(&layout);
    order_chains(&layout);
    find_places(&layout);
    graph_begin(graph, unordered->entry);
    graph->is_hot = true;
    for (size_t first = 0; first < unordered->block_count; first += layout.stretches[first].blocks)
        place_stretch(graph, &layout, first);
    for (size_t first = 0; first < unordered->block_count; first += layout.stretches[first].blocks)
        rejoin_last_turn(graph, layout.places[layout.order[first]], layout.stretches[first]);
}
