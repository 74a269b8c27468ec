#include "call_sites.h"
#include "huge_memory.h"

#include <string.h>

static guint edge_hash(const void *key)
{
    const struct edge *edge = key;
    return (guint)pointer_pair_bits(edge->site, edge->target, sizeof(guint) * CHAR_BIT);
}

static gboolean edge_equal(const void *one, const void *other)
{
    const struct edge *a = one;
    const struct edge *b = other;
    return a->site == b->site && a->target == b->target;
}

static guint place_hash(struct instruction_place place)
{
    return (guint)(place.block->object_address + place.block->instructions[place.number].offset);
}

/* Generated code puts other instructions at the same address. */
static bool is_same_place(struct instruction_place a, struct instruction_place b)
{
    const struct stream_instruction *one = &a.block->instructions[a.number],
                                    *other = &b.block->instructions[b.number];
    return a.block->object_address + one->offset == b.block->object_address + other->offset &&
           one->length == other->length &&
           memcmp(a.block->bytes + one->offset, b.block->bytes + other->offset, one->length) == 0;
}

static guint site_hash(const void *piece)
{
    return place_hash(((const struct piece *)piece)->ends->last);
}

static gboolean site_equal(const void *one, const void *other)
{
    const struct piece *a = one, *b = other;
    return a->function == b->function && is_same_place(a->ends->last, b->ends->last);
}

static guint target_hash(const void *piece)
{
    return place_hash(((const struct piece *)piece)->ends->first);
}

static gboolean target_equal(const void *one, const void *other)
{
    const struct piece *a = one, *b = other;
    return a->function == b->function && is_same_place(a->ends->first, b->ends->first);
}

static void init_memory(struct obstack *memory, size_t alignment)
{
    obstack_specify_allocation(memory, HUGE_PAGE_BYTES, alignment, huge_memory_new, free);
}

void call_sites_init(struct call_sites *sites, struct profile *profile)
{
    *sites = (struct call_sites){
        .profile = profile,
        .chunks = g_ptr_array_new(),
        .routines = g_hash_table_new(NULL, NULL),
        .sites = g_hash_table_new(site_hash, site_equal),
        .targets = g_hash_table_new(target_hash, target_equal),
        .edges = g_hash_table_new(edge_hash, edge_equal),
        .listed = g_ptr_array_new(),
    };
    init_memory(&sites->piece_memory, _Alignof(struct piece));
    init_memory(&sites->ends_memory, _Alignof(struct piece_ends));
    init_memory(&sites->routine_memory, _Alignof(struct routine));
    init_memory(&sites->edge_memory, _Alignof(struct edge));
    sites->nowhere = obstack_alloc(&sites->piece_memory, sizeof *sites->nowhere);
    *sites->nowhere = (struct piece){.as_site = sites->nowhere};
}

void call_sites_clear(struct call_sites *sites)
{
    g_ptr_array_unref(sites->chunks);
    g_hash_table_unref(sites->routines);
    g_hash_table_unref(sites->sites);
    g_hash_table_unref(sites->targets);
    g_hash_table_unref(sites->edges);
    g_ptr_array_unref(sites->listed);
    obstack_free(&sites->piece_memory, NULL);
    obstack_free(&sites->ends_memory, NULL);
    obstack_free(&sites->routine_memory, NULL);
    obstack_free(&sites->edge_memory, NULL);
}

static struct routine *routine_of(struct call_sites *sites, const struct profile_function *function)
{
    bool is_stub = function_is_stub(function->name);
    const void *key = is_stub ? (const void *)function->name : function;
    struct routine *routine = g_hash_table_lookup(sites->routines, key);
    if (!routine) {
        routine = obstack_alloc(&sites->routine_memory, sizeof *routine);
        *routine = (struct routine){.is_stub = is_stub,
                                    .is_plt_head = strcmp(function->name, ".plt") == 0};
        g_hash_table_insert(sites->routines, (void *)key, routine);
    }
    return routine;
}

static enum piece_end end_of(enum flow flow)
{
    switch (flow) {
    case FLOW_CALL:
    case FLOW_INDIRECT_CALL:
        return END_CALL;
    case FLOW_RETURN:
        return END_RETURN;
    case FLOW_INDIRECT_JUMP:
        return END_INDIRECT_JUMP;
    default:
        return END_PLAIN;
    }
}

/* Empty ones. */
static struct piece *new_pieces(struct call_sites *sites, size_t count)
{
    struct piece *pieces = obstack_alloc(&sites->piece_memory, count * sizeof *pieces);
    g_assert(pieces);
    return memset(pieces, 0, count * sizeof *pieces);
}

struct piece_reader call_sites_reader(struct call_sites *sites, const struct stream_batch *batch)
{
    /* A small program's pieces stay in the host's caches. */
    enum { LEAST_BLOCKS_WORTH_PREFETCHING = 1 << 17, RECORDS_AHEAD = 16 };
    while ((uint64_t)sites->chunks->len * PIECES_PER_CHUNK < batch->block_count)
        g_ptr_array_add(sites->chunks, new_pieces(sites, PIECES_PER_CHUNK));
    struct piece_reader reader = {
        *batch, (struct piece *const *)sites->chunks->pdata,
        batch->block_count < LEAST_BLOCKS_WORTH_PREFETCHING ? batch->end : batch->next};
    for (size_t i = 0; i < RECORDS_AHEAD; i++)
        prefetch_piece(&reader);
    return reader;
}

/* Begins a piece behind this one, or this one if it is still empty. */
static struct piece *begin_piece(struct call_sites *sites, struct piece *piece,
                                 const struct profile_function *function,
                                 struct instruction_place first, object_address address)
{
    g_assert(function);
    if (piece->function)
        piece = piece->next = new_pieces(sites, 1);
    *piece = (struct piece){.function = function,
                            .is_entry = address == function->start,
                            .routine = routine_of(sites, function),
                            .ends = obstack_alloc(&sites->ends_memory, sizeof *piece->ends)};
    piece->ends->first = first;
    return piece;
}

/* Adds the instructions of a block, and of those joined to it, to the list that ends with `piece`.
 * Returns its new end. */
static struct piece *extend(struct call_sites *sites, struct piece *piece,
                            const struct stream_block *block)
{
    if (block->joined)
        piece = extend(sites, piece, block->joined);
    const struct profile_function *function = NULL;
    object_address known_up_to = 0;
    for (size_t i = 0; i < block->instruction_count; i++) {
        struct instruction_place place = {block, i};
        object_address address = block->object_address + block->instructions[i].offset;
        if (i == 0 || address >= known_up_to) {
            known_up_to = block->object_address + block->size;
            function =
                profile_function_at(sites->profile, block->object_index, address, &known_up_to);
        }
        if (function != piece->function || piece->end != END_PLAIN)
            piece = begin_piece(sites, piece, function, place, address);
        piece->count += !block->is_excluded;
        piece->ends->last = place;
    }
    piece->end = end_of(block->flow);
    piece->rsp_word = (uint8_t)block->rsp.word;
    piece->rsp_offset = (int32_t)block->rsp.offset;
    return piece;
}

struct piece *call_sites_closing_return(const struct piece *site)
{
    int64_t entry_offset = (int64_t)site->rsp_offset - (int64_t)sizeof(program_address);
    for (struct piece *piece = site->next; piece; piece = piece->next) {
        if (piece->end == END_PLAIN)
            continue;
        if (piece->rsp_word != site->rsp_word || piece->rsp_offset > entry_offset)
            return NULL;
        if (piece->end == END_RETURN)
            return piece->rsp_offset == entry_offset ? piece : NULL;
        if (piece->end == END_CALL && !(piece = call_sites_closing_return(piece)))
            return NULL;
    }
    return NULL;
}

void call_sites_add_block(struct call_sites *sites, const struct stream_block *block,
                          struct piece *first)
{
    extend(sites, first, block);
    for (struct piece *piece = first; piece; piece = piece->next)
        piece->ends_in_closed_call = piece->end == END_CALL && call_sites_closing_return(piece);
}

static struct piece *first_like(GHashTable *pieces, struct piece *piece)
{
    struct piece *first = g_hash_table_lookup(pieces, piece);
    if (!first)
        g_hash_table_add(pieces, first = piece);
    return first;
}

struct piece *call_sites_site(struct call_sites *sites, struct piece *piece)
{
    if (!piece->as_site)
        piece->as_site = first_like(sites->sites, piece);
    return piece->as_site;
}

struct piece *call_sites_target(struct call_sites *sites, struct piece *piece)
{
    if (!piece->as_target)
        piece->as_target = first_like(sites->targets, piece);
    return piece->as_target;
}

void call_sites_list(struct call_sites *sites, struct edge *edge)
{
    if (edge->listed)
        return;
    edge->listed = true;
    g_ptr_array_add(sites->listed, edge);
}

struct edge *call_sites_edge(struct call_sites *sites, struct piece *site, struct piece *target)
{
    struct edge **latest = &site->latest;
    site = call_sites_site(sites, site);
    target = call_sites_target(sites, target);
    struct edge like = {.site = site, .target = target};
    struct edge **recent = &sites->recent[pointer_pair_bits(site, target, RECENT_EDGE_BITS)];
    bool is_recent = *recent && (*recent)->site == site && (*recent)->target == target;
    struct edge *edge = is_recent ? *recent : g_hash_table_lookup(sites->edges, &like);
    if (!edge) {
        like.is_call =
            target->is_entry || target->function != site->function || !target->function->start;
        edge = obstack_copy(&sites->edge_memory, &like, sizeof like);
        g_hash_table_add(sites->edges, edge);
    }
    call_sites_list(sites, edge);
    return *latest = *recent = edge;
}

static uint32_t block_in_profile(struct profile *profile, struct instruction_place place)
{
    return profile_block_of(profile, place.block, place.number);
}

void call_sites_hand_over(struct call_sites *sites, uint32_t part)
{
    struct profile *profile = sites->profile;
    for (uint32_t i = 0; i < sites->listed->len; i++) {
        struct edge *edge = sites->listed->pdata[i];
        if (edge->counts.calls || edge->counts.inclusive || edge->counts.outermost)
            profile_count_calls(
                profile, part,
                edge->site->ends ? block_in_profile(profile, edge->site->ends->last) : NO_CALL_SITE,
                block_in_profile(profile, edge->target->ends->first), &edge->counts);
        edge->counts = (struct call_counts){0};
        edge->listed = false;
    }
    g_ptr_array_set_size(sites->listed, 0);
}
