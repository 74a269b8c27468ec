#include "cache_plan.h"

#include "predictor.h"

#include <string.h>

enum prediction prediction_for(enum flow flow)
{
    switch (flow) {
    case FLOW_CONDITIONAL:
    case FLOW_LOOP:
        return PREDICT_DIRECTION;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
        return PREDICT_TARGET;
    default:
        return PREDICT_NOTHING;
    }
}

enum { TRACKED_SETS = 64 };

struct planner {
    const struct stream_block *last; /* whose header the record has */
    const struct first_cache *i1;
    bool merges;
    uint64_t fetched_lines[TRACKED_SETS]; /* the latest in some sets of I1, or 0 */
    GArray *probes, *branches, *touches;
    size_t probed; /* how many of the touches have their probes */
};

static struct touch *touch_at(const struct planner *planner, size_t index)
{
    return &g_array_index(planner->touches, struct touch, index);
}

static void add_probe(struct planner *planner, struct probe probe)
{
    g_array_append_val(planner->probes, probe);
}

static void add_byte_probe(struct planner *planner, uint64_t offset, size_t first, size_t count)
{
    add_probe(planner, (struct probe){offset, touch_at(planner, first)->word, (uint8_t)count,
                                      .touch = (uint16_t)first});
}

/* Whether it touches just what the access before it has: then it hits, and changes nothing. */
static bool repeats(const struct stream_access *access)
{
    const struct stream_access *before = access - 1;
    return access->address.word == before->address.word &&
           access->address.offset == before->address.offset && access->size == before->size &&
           access->instruction == before->instruction;
}

static void add_access(struct planner *planner, const struct stream_block *block,
                       const struct stream_access *access)
{
    struct touch touch = {.offset = access->address.offset,
                          .word = (uint8_t)access->address.word,
                          .kind = access->writes ? TOUCH_WRITE : TOUCH_READ,
                          .instruction = access->instruction,
                          .last_byte = MAX(access->size, 1U) - 1,
                          .block = block};
    if (touch.word == 0)
        touch.offset += stream_header(block) - stream_header(planner->last);
    g_array_append_val(planner->touches, touch);
}

/* Accesses that follow each other within a line's length, as pushes do, lie in two sets at most. So
 * their order does not matter, and their lowest and highest bytes stand for them. Returns how many
 * from `first` on have got their probes. */
static size_t probe_run(struct planner *planner, size_t first, size_t end)
{
    enum { LEAST_WORTH_MERGING = 3, LINE = 1 << USUAL_LINE_BITS };
    const struct touch *start = touch_at(planner, first);
    int64_t lowest = 0, highest = 0;
    size_t count = 0;
    for (; planner->merges && first + count < end && count < UINT8_MAX; count++) {
        const struct touch *next = start + count;
        uint64_t distance = next->offset - start->offset;
        if (next->word != start->word || distance + LINE > (uint64_t)2 * LINE)
            break;
        int64_t low = MIN(lowest, (int64_t)distance),
                high = MAX(highest, (int64_t)distance + next->last_byte);
        if (high - low >= LINE)
            break;
        lowest = low;
        highest = high;
    }
    if (count < LEAST_WORTH_MERGING) {
        add_probe(planner, (struct probe){start->offset, start->word, 1, start->last_byte,
                                          (uint16_t)first, planner->merges, 0});
        return 1;
    }
    add_byte_probe(planner, start->offset + (uint64_t)lowest, first, count);
    add_byte_probe(planner, start->offset + (uint64_t)highest, first, count);
    return count;
}

static void probe_accesses(struct planner *planner)
{
    while (planner->probed < planner->touches->len)
        planner->probed += probe_run(planner, planner->probed, planner->touches->len);
}

/* A line that is the latest of its set hits, and changes nothing. */
static bool fetches_anew(struct planner *planner, uint64_t line)
{
    uint64_t *latest = &planner->fetched_lines[line % MIN(planner->i1->sets, TRACKED_SETS)];
    bool is_new = *latest != line;
    *latest = line;
    return is_new;
}

static void add_fetch(struct planner *planner, const struct stream_block *block, size_t index)
{
    const struct stream_instruction *instruction = &block->instructions[index];
    program_address first = block->address + instruction->offset,
                    last = first + instruction->length - 1;
    uint64_t first_line = first >> planner->i1->line_bits,
             last_line = last >> planner->i1->line_bits;
    bool starts_anew = fetches_anew(planner, first_line);
    bool ends_anew = fetches_anew(planner, last_line);
    if (!starts_anew && !ends_anew)
        return;
    probe_accesses(planner);

    struct touch fetch = {.offset = first - stream_header(planner->last),
                          .kind = TOUCH_FETCH,
                          .instruction = (uint8_t)index,
                          .last_byte = instruction->length - 1,
                          .block = block};
    size_t number = planner->probed++;
    g_array_append_val(planner->touches, fetch);
    if (planner->merges && (last_line == first_line || !starts_anew)) {
        add_probe(planner, (struct probe){fetch.offset + fetch.last_byte + CODE_BIT, 0, 1, 0,
                                          (uint16_t)number, true, (uint8_t)fetch.last_byte});
        return;
    }
    if (planner->merges)
        add_byte_probe(planner, fetch.offset + CODE_BIT, number, 1);
    add_byte_probe(planner, fetch.offset + fetch.last_byte + CODE_BIT, number, 1);
}

static void add_irregular(struct planner *planner, const struct stream_block *block)
{
    const uint64_t never_cached = CODE_BIT | CODE_BIT >> 1;
    add_probe(planner, (struct probe){never_cached - stream_header(block),
                                      .touch = (uint16_t)planner->touches->len});
    for (enum touch_kind kind = TOUCH_READ; kind <= TOUCH_WRITE; kind++)
        g_array_append_vals(planner->touches, (&(struct touch){.kind = kind, .block = block}), 1);
}

static struct planned_branch add_branch(struct planner *planner, const struct stream_block *block)
{
    struct planned_branch branch = {.key = predictor_key(block->address + block->size),
                                    .touch = (uint16_t)planner->touches->len,
                                    .prediction = prediction_for(block->flow)};
    struct touch touch = {
        .kind = TOUCH_BRANCH, .instruction = block->instruction_count - 1, .block = block};
    if (branch.prediction != PREDICT_NOTHING)
        g_array_append_val(planner->touches, touch);
    return branch;
}

/* Those that lead to this block from the record's first. */
static void add_inner_branches(struct planner *planner, const struct stream_block *block)
{
    const struct stream_block *before = block->joined;
    if (!before)
        return;
    add_inner_branches(planner, before);
    struct planned_branch branch = add_branch(planner, before);
    branch.outcome =
        branch_outcome(branch.prediction, before->address + before->size, block->address);
    if (branch.prediction != PREDICT_NOTHING)
        g_array_append_val(planner->branches, branch);
}

/* With the blocks that are joined to it. */
static void add_block(struct planner *planner, const struct stream_block *block)
{
    if (block->joined)
        add_block(planner, block->joined);
    const struct stream_access *access = block->accesses, *end = access + block->access_count;
    for (size_t i = 0; i < block->instruction_count; i++) {
        add_fetch(planner, block, i);
        for (; access < end && access->instruction == i; access++)
            if (access == block->accesses || !repeats(access))
                add_access(planner, block, access);
    }
}

static size_t size_of(GArray *elements)
{
    return (size_t)elements->len * g_array_get_element_size(elements);
}

/* Turns a touch's number into its distance from `place`. */
static void locate(const void *place, const struct touch *touches, uint16_t *touch)
{
    size_t distance = (size_t)((const char *)&touches[*touch] - (const char *)place) / TOUCH_UNIT;
    g_assert(distance <= UINT16_MAX);
    *touch = (uint16_t)distance;
}

/* In one allocation, with what is needed for every run first. */
static struct cache_plan *keep_plan(const struct planner *planner,
                                    struct planned_branch last_branch)
{
    const struct stream_block *block = planner->last;
    size_t start_of_touches =
        align_up(sizeof(struct cache_plan) + size_of(planner->probes) + size_of(planner->branches),
                 _Alignof(struct touch));
    struct cache_plan *plan = g_malloc(start_of_touches + size_of(planner->touches));
    *plan = (struct cache_plan){
        .address = stream_first_block(block)->address,
        .end = block->address + block->size,
        .block = block,
        .last_branch = last_branch,
        .probe_count = (uint16_t)planner->probes->len,
        .branch_count = (uint16_t)planner->branches->len,
    };
    memcpy(plan->probes, planner->probes->data, size_of(planner->probes));
    struct planned_branch *branches = memcpy(plan->probes + plan->probe_count,
                                             planner->branches->data, size_of(planner->branches));
    const struct touch *touches =
        memcpy((char *)plan + start_of_touches, planner->touches->data, size_of(planner->touches));
    for (size_t i = 0; i < plan->probe_count; i++)
        locate(&plan->probes[i], touches, &plan->probes[i].touch);
    for (size_t i = 0; i < plan->branch_count; i++)
        locate(&branches[i], touches, &branches[i].touch);
    locate(&plan->last_branch, touches, &plan->last_branch.touch);
    return plan;
}

struct cache_plan *cache_plan_new(const struct stream_block *block, const struct first_cache *i1,
                                  bool merges)
{
    enum { USUAL_ROOM = 16 };
    g_autoptr(GArray) probes = g_array_sized_new(false, false, sizeof(struct probe), USUAL_ROOM);
    g_autoptr(GArray) branches = g_array_sized_new(false, false, sizeof(struct planned_branch), 1);
    g_autoptr(GArray) touches = g_array_sized_new(false, false, sizeof(struct touch), USUAL_ROOM);
    struct planner planner = {
        block, i1, merges, .probes = probes, .branches = branches, .touches = touches};
    add_block(&planner, block);
    probe_accesses(&planner);
    if (block->irregular)
        add_irregular(&planner, block);
    add_inner_branches(&planner, block);
    return keep_plan(&planner, add_branch(&planner, block));
}

void touch_hand_over(struct touch *touch, struct profile *profile, uint32_t part)
{
    static const enum extra events[][2] = {
        [TOUCH_FETCH] = {EXTRA_I1_MISSES, EXTRA_LL_INSTRUCTION_MISSES},
        [TOUCH_READ] = {EXTRA_D1_READ_MISSES, EXTRA_LL_READ_MISSES},
        [TOUCH_WRITE] = {EXTRA_D1_WRITE_MISSES, EXTRA_LL_WRITE_MISSES},
        [TOUCH_BRANCH] = {EXTRA_BRANCH_MISSES},
    };
    struct extras extras = {0};
    extras.count[events[touch->kind][0]] += touch->misses.first_level;
    extras.count[events[touch->kind][1]] += touch->misses.last_level;
    if (!touch->block->is_excluded)
        profile_count_extras(profile, part,
                             profile_block_of(profile, touch->block, touch->instruction), &extras);
    touch->misses = (struct misses){0};
}
