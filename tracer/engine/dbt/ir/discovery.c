/* Finds a function's blocks without symbols. What it takes for code may be none; that does no harm,
 * since nothing leads there. */
#include "core/core.h"
#include "decoding.h"
#include "graph.h"
#include "scope/hooks.h"

#include <stdlib.h>

/* How far from the entry it looks. Beyond that lie other functions, and the parts of this one that
 * the compiler thought cold. */
enum { WINDOW = 1 << 15, WINDOW_BEFORE = 1 << 13 };
/* Code that can change may not have been written yet. */
enum { MOST_CHANGING_BLOCKS = 6, FUNCTION_ALIGNMENT = 16 };
/* Half of a function's blocks never run, and compilers put the unlikely ones out of line. So a
 * conditional branch is followed forwards only this far. A request costs about three blocks. */
enum { LONGEST_LIKELY_BRANCH = 64, MOST_NEW_BLOCKS = 48 };
/* Planning the records of a block costs more than all the rest of its translation. */
enum { MOST_RECORDED_BLOCKS = 8 };

/* All the blocks that it can find fit in a graph. */
enum { MOST_FOUND_BYTES = MOST_NEW_BLOCKS * (UINT8_MAX + 1) };
G_STATIC_ASSERT((int)MOST_FOUND_BYTES <= MOST_BYTES);

/* A spot is an address's distance from the entry, modulo the window. */
struct search {
    struct cache *cache;
    const struct code_range *range;
    struct entry entry;
    program_address root;
    bool has_hooks, is_stable, copies_all_plain;
    const struct page_bytes *page;
    const uint8_t *taken_starts; /* of that page */
    size_t found_count, size, leader_count, most_leaders, pending_count;
    /* The instructions in the order in which they were found, so that a block's lie together. */
    const struct instruction_form *forms[MOST_OWN_INSTRUCTIONS];
    struct {
        uint16_t spot, at;
    } found[MOST_OWN_INSTRUCTIONS];
    uint8_t bytes[MOST_FOUND_BYTES + INSTRUCTION_MAX_LENGTH];
    uint16_t leaders[MOST_NEW_BLOCKS];       /* the spots where blocks start */
    uint16_t pending[MOST_OWN_INSTRUCTIONS]; /* branches' targets, to follow */
    struct {
        uint16_t found : 15; /* its index, plus 1 */
        uint16_t leads : 1;
    } spots[WINDOW];
};

static bool is_in_window(const struct search *search, program_address address)
{
    return address - search->root + WINDOW_BEFORE < WINDOW &&
           range_contains(search->range->addresses, address);
}

static uint16_t spot_of(const struct search *search, program_address address)
{
    return (address - search->root) % WINDOW;
}

static program_address address_of(const struct search *search, uint16_t spot)
{
    return search->root + (spot + WINDOW_BEFORE) % WINDOW - WINDOW_BEFORE;
}

static bool add_leader(struct search *search, program_address address)
{
    if (!is_in_window(search, address))
        return false;
    uint16_t spot = spot_of(search, address);
    if (!search->spots[spot].leads && search->leader_count < search->most_leaders) {
        search->spots[spot].leads = true;
        NEXT_IN(search->leaders, search->leader_count) = spot;
    }
    return search->spots[spot].leads;
}

/* False if the graph cannot go on in the page of this address. */
static bool turn_to_page(struct search *search, program_address address)
{
    if (search->is_stable && !pages_is_stable(search->cache, search->range, address))
        return false;
    search->page = search->is_stable ? pages_read(search->cache, search->range, address)
                                     : pages_read_afresh(search->cache, search->range, address);
    search->taken_starts =
        pages_block_starts(search->cache, (struct entry){address, search->entry.variant});
    return true;
}

/* NULL where the graph ends. */
static const struct instruction_form *look_at(struct search *search, program_address address)
{
    if ((!search->page || address - search->page->address >= PAGE_BYTES) &&
        !turn_to_page(search, address))
        return NULL;
    if (search->found_count > 0 &&
        (starts_block(search->taken_starts, address) ||
         (search->has_hooks &&
          hooks_at_entry(search->cache, (struct entry){address, search->entry.variant}))))
        return NULL;
    size_t at = address % PAGE_BYTES;
    const uint8_t *bytes = search->page->bytes + at;
    const struct instruction_form *form =
        decode(bytes, search->page->size - MIN(at, search->page->size));
    if (!form || (form->is_plain && search->copies_all_plain))
        return form;
    return can_be_copied(search->cache, form, bytes, address) &&
                   (search->found_count == 0 || !needs_own_graph(search->cache, form))
               ? form
               : NULL;
}

/* Returns its bytes. */
static const uint8_t *take(struct search *search, program_address address,
                           const struct instruction_form *form)
{
    size_t index = search->found_count, at = search->size;
    g_assert(at <= MOST_FOUND_BYTES);
    uint16_t spot = spot_of(search, address);
    NEXT_IN(search->forms, search->found_count) = form;
    search->found[index].spot = spot;
    search->found[index].at = (uint16_t)at;
    search->size += form->length;
    search->spots[spot].found = (uint16_t)(index + 1);
    return memcpy(search->bytes + at, search->page->bytes + address % PAGE_BYTES,
                  INSTRUCTION_MAX_LENGTH);
}

/* Behind a call that never returns comes padding, or the next function. */
static bool seems_to_start_function(const struct instruction_form *form, program_address address)
{
    return form->is_filler || (address % FUNCTION_ALIGNMENT == 0 && form->traits.stores &&
                               form->length <= 2 && !form->has_modrm);
}

static void add_target(struct search *search, const struct instruction_form *branch,
                       const uint8_t *bytes, program_address behind)
{
    int64_t distance = instruction_immediate(branch, bytes);
    if (add_leader(search, behind + distance) &&
        (branch->flow == FLOW_JUMP || distance < LONGEST_LIKELY_BRANCH))
        NEXT_IN(search->pending, search->pending_count) = spot_of(search, behind + distance);
}

/* Decodes from a leader on, for as long as the code falls through. */
static void follow(struct search *search, program_address address)
{
    program_address end = MIN(search->root - WINDOW_BEFORE + WINDOW, search->range->addresses.end);
    bool behind_call = false;
    for (size_t size = 0; search->found_count < MOST_OWN_INSTRUCTIONS && address < end;) {
        if (search->spots[spot_of(search, address)].found) {
            add_leader(search, address);
            return;
        }
        const struct instruction_form *form = look_at(search, address);
        if (!form || (size == 0 && ((behind_call && seems_to_start_function(form, address)) ||
                                    !add_leader(search, address))))
            return;
        const uint8_t *bytes = take(search, address, form);
        address += form->length;
        size += form->length;
        behind_call = false;
        if (form->is_plain && size <= LONGEST_BLOCK)
            continue;

        enum flow flow = form->flow;
        if (flow != FLOW_NEXT || form->repeats || size > LONGEST_BLOCK)
            size = 0;
        behind_call = is_call(flow);
        if (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL || flow == FLOW_LOOP)
            add_target(search, form, bytes, address);
        if (flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP ||
            (search->found_count == 1 && needs_own_graph(search->cache, form)))
            return;
    }
}

/* Whatever was found behind the end of a block is a leader. */
static void add_block(struct graph *graph, const struct search *search, uint16_t spot,
                      uint16_t origin)
{
    size_t end = search->spots[spot].found, first = end - 1;
    if (end == 0)
        return;
    while (end < search->found_count && !search->spots[search->found[end].spot].leads)
        end++;
    graph_begin_block(graph, address_of(search, spot), origin);
    graph_add(graph, &search->forms[first], end - first, search->bytes + search->found[first].at);
}

/* They are few, and nearly in order. */
static void sort_leaders(struct search *search)
{
    for (size_t i = 1; i < search->leader_count; i++) {
        uint16_t spot = search->leaders[i];
        size_t place = i;
        for (; place > 0 && search->leaders[place - 1] > spot; place--)
            search->leaders[place] = search->leaders[place - 1];
        search->leaders[place] = spot;
    }
}

static void forget(struct search *search)
{
    for (size_t i = 0; i < search->found_count; i++)
        search->spots[search->found[i].spot].found = 0;
    for (size_t i = 0; i < search->leader_count; i++)
        search->spots[search->leaders[i]].leads = false;
    search->found_count = search->size = search->leader_count = search->pending_count = 0;
}

static bool is_stable_instruction(const struct cache *cache, const struct code_range *range,
                                  program_address address)
{
    return pages_is_stable(cache, range, address) &&
           pages_is_stable(cache, range,
                           MIN(address + INSTRUCTION_MAX_LENGTH, range->addresses.end) - 1);
}

bool graph_discover(struct graph *graph, struct cache *cache, const struct code_range *range,
                    struct entry entry)
{
    static struct search search;
    search.cache = cache;
    search.range = range;
    search.entry = entry;
    search.root = entry.address & ~PAST_HOOK;
    search.has_hooks = hooks_next(cache->space, 0);
    search.page = NULL;
    search.is_stable = is_stable_instruction(cache, range, search.root);
    search.most_leaders = !search.is_stable                        ? MOST_CHANGING_BLOCKS
                          : cache->space->engine->options.observer ? MOST_RECORDED_BLOCKS
                                                                   : MOST_NEW_BLOCKS;
    search.copies_all_plain = copies_all_plain(cache);
    follow(&search, search.root);
    for (size_t i = 0; i < search.pending_count; i++)
        follow(&search, address_of(&search, search.pending[i]));

    graph_begin(graph, entry);
    graph->can_change = !search.is_stable;
    uint16_t origin = cache_origin(cache, range);
    sort_leaders(&search);
    for (size_t i = 0; i < search.leader_count; i++)
        add_block(graph, &search, search.leaders[i], origin);
    forget(&search);
    return graph->block_count > 0;
}
