/* Orders the blocks of a graph that runs often: the busiest edges fall through, what has not run
 * goes last, and short loops are unrolled, since a counter takes several cycles to raise. */
#include "graph.h"

#include <stdlib.h>

enum { UNROLLED_STEPS = 32, TURNS_WORTH_UNROLLING = 16, NONE = OUTSIDE };

struct link {
    uint64_t weight;
    uint8_t from, to;
};

struct layout {
    struct graph blocks; /* each of the old graph's once, with its traffic */
    uint8_t next[MOST_BLOCKS], previous[MOST_BLOCKS]; /* in chains that fall through */
    uint8_t order[MOST_BLOCKS];
};

static struct block_plan *copy_block(struct graph *graph, const struct block *block,
                                     const uint8_t *all_bytes)
{
    struct block_plan *plan = graph_begin_block(graph, block->address, block->origin);
    const uint8_t *bytes = all_bytes + block->at;
    for (size_t at = 0; at < block->size;) {
        const struct instruction_form *form = decode(bytes + at, block->size - at);
        path_add(&graph->path, form, bytes + at);
        at += form->length;
    }
    return plan;
}

static void gather(struct graph *graph, const struct fragment *old, const struct traffic *traffic)
{
    graph_begin(graph, old->entry);
    for (size_t i = 0; i < old->block_count; i++) {
        size_t same = old->is_hot ? 0 : i;
        while (same < graph->path.block_count &&
               graph->path.blocks[same].address != old->blocks[i].address)
            same++;
        if (same == graph->path.block_count)
            copy_block(graph, &old->blocks[i], old->bytes);
        for (enum way way = 0; way < WAY_IN; way++)
            graph->plans[same].expected.ways[way] += traffic[i].ways[way];
    }
    graph_connect(graph);
}

static uint64_t runs_of(const struct graph *graph, size_t block)
{
    return graph->plans[block].expected.ways[WAY_THROUGH];
}

/* The edges from a block to others. */
static size_t list_links(const struct graph *graph, size_t from, struct link links[2])
{
    const struct block *block = &graph->path.blocks[from];
    const struct node *node = &graph->nodes[from];
    const uint64_t *ways = graph->plans[from].expected.ways;
    size_t count = 0;
    if (node->onward != OUTSIDE)
        links[count++] =
            (struct link){ways[is_conditional(block) || block->calls ? WAY_ONWARD : WAY_THROUGH],
                          (uint8_t)from, node->onward};
    if (node->taken != OUTSIDE)
        links[count++] = (struct link){ways[WAY_TAKEN], (uint8_t)from, node->taken};
    return count;
}

/* What has run more often than its predecessors account for has come from outside. */
static void find_entrances(struct graph *graph, const struct cache *cache)
{
    for (size_t i = 0; i < graph->path.block_count; i++)
        graph->plans[i].expected.ways[WAY_IN] = runs_of(graph, i);
    for (size_t i = 0; i < graph->path.block_count; i++) {
        struct link links[2];
        for (size_t count = list_links(graph, i, links); count-- > 0;) {
            uint64_t *entered = &graph->plans[links[count].to].expected.ways[WAY_IN];
            *entered -= MIN(*entered, links[count].weight);
        }
    }
    for (size_t i = 0; i < graph->path.block_count; i++) {
        struct block_plan *plan = &graph->plans[i];
        struct entry entry = {graph->path.blocks[i].address, graph->path.entry.variant};
        const struct entrance *entrance =
            i == 0 || plan->expected.ways[WAY_IN] ? cache_find(cache, entry) : NULL;
        plan->wants_entrance = entrance;
        plan->wants_landing = entrance && entrance->landing;
    }
}

static int heaviest_first(const void *one, const void *other)
{
    const struct link *a = one, *b = other;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : a->from - b->from;
}

/* A landing has to stand where nothing falls in. */
static bool may_fall(const struct graph *graph, struct link link)
{
    const struct block_plan *to = &graph->plans[link.to];
    if (link.to == 0 || (to->wants_landing && to->expected.ways[WAY_IN] > link.weight))
        return false;
    return link.weight > 0 || (link.to == link.from + 1 && runs_of(graph, link.from) == 0 &&
                               runs_of(graph, link.to) == 0);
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
    const struct graph *graph = &layout->blocks;
    struct link links[2 * MOST_BLOCKS];
    size_t count = 0;
    for (size_t i = 0; i < graph->path.block_count; i++) {
        struct link own[2];
        layout->next[i] = layout->previous[i] = NONE;
        for (size_t left = list_links(graph, i, own); left-- > 0;) {
            if (!may_fall(graph, own[left]))
                continue;
            /* An edge that needs a jump of its own gains more by falling through. */
            if (!is_conditional(&graph->path.blocks[i]))
                own[left].weight += own[left].weight / 4;
            links[count++] = own[left];
        }
    }
    qsort(links, count, sizeof *links, heaviest_first);
    for (size_t i = 0; i < count; i++)
        join(layout, links[i]);
}

static void order_chains(struct layout *layout)
{
    const struct graph *graph = &layout->blocks;
    struct link heads[MOST_BLOCKS];
    size_t count = 0, placed = 0;
    for (size_t i = 0; i < graph->path.block_count; i++)
        if (layout->previous[i] == NONE)
            heads[count++] = (struct link){i == 0 ? UINT64_MAX : runs_of(graph, i), (uint8_t)i, 0};
    qsort(heads, count, sizeof *heads, heaviest_first);
    for (size_t i = 0; i < count; i++)
        for (uint8_t block = heads[i].from; block != NONE; block = layout->next[block])
            layout->order[placed++] = block;
}

struct stretch {
    size_t blocks, copies;
};

/* What a graph has room for, or what blocks take of that. */
struct room {
    size_t blocks, steps, bytes;
};

static bool turns_often(const struct graph *graph, size_t latch, size_t head)
{
    uint64_t runs = runs_of(graph, head);
    struct link links[2];
    for (size_t count = list_links(graph, latch, links); count-- > 0;)
        if (links[count].to == head && links[count].weight > runs - runs / TURNS_WORTH_UNROLLING)
            return true;
    return false;
}

static bool take_room(struct room *spare, struct room loop, size_t times)
{
    if (spare->blocks < times * loop.blocks || spare->steps < times * loop.steps ||
        spare->bytes < times * loop.bytes)
        return false;
    spare->blocks -= times * loop.blocks;
    spare->steps -= times * loop.steps;
    spare->bytes -= times * loop.bytes;
    return true;
}

/* The short loop that starts at this block, or else just the block. */
static struct stretch find_loop(const struct layout *layout, size_t head, struct room *spare)
{
    const struct block *blocks = layout->blocks.path.blocks;
    struct room loop = {0};
    for (size_t i = head; i != NONE && !blocks[i].calls; i = layout->next[i]) {
        loop.blocks++;
        loop.steps += blocks[i].instructions;
        loop.bytes += blocks[i].size + 1U;
        size_t copies = UNROLLED_STEPS / loop.steps;
        if (copies < 2)
            break;
        if (turns_often(&layout->blocks, i, head) && take_room(spare, loop, copies - 1))
            return (struct stretch){loop.blocks, copies};
    }
    return (struct stretch){1, 1};
}

static void place_stretch(struct graph *graph, const struct layout *layout, size_t place,
                          struct stretch stretch)
{
    const struct graph *blocks = &layout->blocks;
    for (size_t copy = 0; copy < stretch.copies; copy++) {
        for (size_t i = 0; i < stretch.blocks; i++) {
            size_t block = layout->order[place + i];
            const struct block_plan *old = &blocks->plans[block];
            struct block_plan *plan =
                copy_block(graph, &blocks->path.blocks[block], blocks->path.bytes);
            for (enum way way = 0; way < WAY_IN; way++)
                plan->expected.ways[way] =
                    (old->expected.ways[way] + stretch.copies - 1) / stretch.copies;
            if (copy > 0)
                continue;
            plan->expected.ways[WAY_IN] = old->expected.ways[WAY_IN];
            plan->wants_entrance = old->wants_entrance;
            plan->wants_landing = old->wants_landing;
        }
    }
}

void graph_lay_out(struct graph *graph, const struct cache *cache, const struct fragment *old,
                   const struct traffic *traffic)
{
    static struct layout layout;
    gather(&layout.blocks, old, traffic);
    find_entrances(&layout.blocks, cache);
    make_chains(&layout);
    order_chains(&layout);
    graph_begin(graph, old->entry);
    graph->path.is_hot = true;
    const struct path *all = &layout.blocks.path;
    struct room spare = {MOST_BLOCKS - all->block_count, MOST_STEPS - all->step_count,
                         MOST_BYTES - 1 - all->size};
    for (size_t place = 0; place < all->block_count;) {
        struct stretch stretch = find_loop(&layout, layout.order[place], &spare);
        place_stretch(graph, &layout, place, stretch);
        place += stretch.blocks;
    }
}
