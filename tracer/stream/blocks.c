#include "tracer/stream_blocks.h"

#include <string.h>

/* A block takes no further instruction once it has reached one of the first two. They leave room
 * for the most that a single one can add. */
enum { ENOUGH_INSTRUCTIONS = 64, ENOUGH_ACCESSES = 64, MOST_ACCESSES = 2 * ENOUGH_ACCESSES };

/* A captured word that still tells a formula's value, once `drift` is added. */
struct known_value {
    struct address_formula formula;
    uint8_t word;
    int64_t drift;
};

struct planner {
    const struct go_sites *go; /* or NULL */
    struct planned_block plan;
    struct stream_instruction instructions[ENOUGH_INSTRUCTIONS];
    struct stream_access accesses[MOST_ACCESSES];
    struct capture captures[MOST_ACCESSES];
    struct known_value values[MOST_ACCESSES];
    struct irregular_layout irregular;
    size_t value_count;
    uint8_t words;
};

static struct address_formula register_formula(enum gpr gpr)
{
    return (struct address_formula){.base = gpr, .index = GPR_NONE};
}

static uint8_t add_capture(struct planner *planner, struct capture capture)
{
    capture.instruction = planner->plan.block.instruction_count;
    capture.word = planner->words;
    planner->captures[planner->plan.capture_count++] = capture;
    planner->words += capture.kind == CAPTURE_TIME ? 2 : lane_register_words(capture.lanes);
    return capture.word;
}

static bool same_formula(const struct address_formula *a, const struct address_formula *b)
{
    return a->base == b->base && a->index == b->index && a->scale == b->scale &&
           a->narrow == b->narrow && a->segment == b->segment && a->displacement == b->displacement;
}

/* Captures no more than it must: accesses through the same registers share a word. */
static struct stream_value value_of(struct planner *planner, struct address_formula formula)
{
    uint64_t offset = (uint64_t)formula.displacement;
    if (formula.narrow && formula.base == GPR_NONE && formula.index == GPR_NONE) {
        offset = (uint32_t)offset;
        formula.narrow = false;
    }
    if (formula.narrow)
        offset = 0;
    else
        formula.displacement = 0;
    if (formula.base == GPR_NONE && formula.index == GPR_NONE && formula.segment == SEGMENT_NONE)
        return (struct stream_value){.offset = offset};
    for (size_t i = 0; i < planner->value_count; i++) {
        const struct known_value *known = &planner->values[i];
        if (same_formula(&known->formula, &formula))
            return (struct stream_value){offset + (uint64_t)known->drift, known->word};
    }
    uint8_t word = add_capture(planner, (struct capture){.formula = formula});
    planner->values[planner->value_count++] = (struct known_value){formula, word, 0};
    return (struct stream_value){offset, word};
}

static void follow_writes(struct planner *planner, const struct memory_use *use)
{
    for (size_t i = planner->value_count; i-- > 0;) {
        struct known_value *known = &planner->values[i];
        const struct address_formula *formula = &known->formula;
        int drift = formula->base == GPR_RSP ? use->stack_change : 0;
        known->drift += drift;
        if ((use->gprs_written & (1U << formula->base | 1U << formula->index)) ||
            (drift && formula->narrow) || (use->moves_segment && formula->segment))
            *known = planner->values[--planner->value_count];
    }
}

static void plan_repetition(struct planner *planner, struct address_formula first_pointer)
{
    struct irregular_layout *layout = &planner->irregular;
    layout->selector = value_of(planner, register_formula(GPR_RCX));
    for (size_t i = 0; i < planner->plan.capture_count; i++)
        planner->captures[i].consumed = true;
    planner->value_count = 0;
    planner->plan.block.instruction_count++;
    layout->count_after = value_of(planner, register_formula(GPR_RCX));
    layout->address_after = value_of(planner, first_pointer);
    planner->plan.block.instruction_count--;
}

static void plan_irregular(struct planner *planner, const struct instruction_form *form)
{
    struct stream_block *block = &planner->plan.block;
    struct irregular_layout *layout = &planner->irregular;
    const struct memory_use *use = form_memory_use(form);
    block->irregular = true;
    *layout = (struct irregular_layout){.use = use};
    for (size_t i = 0; i < use->access_count; i++)
        layout->addresses[i] = value_of(
            planner, access_formula(&use->accesses[i], form, block->bytes, block->address));
    if (use->pattern == PATTERN_REPEATED)
        plan_repetition(planner, use->accesses[0].formula);
    if (use->selector != GPR_NONE)
        layout->selector = value_of(planner, register_formula(use->selector));
    if (use->mask.file)
        layout->mask_word = add_capture(
            planner, (struct capture){.lanes = use->mask, .consumed = form->restartable});
    if (use->indexes.file)
        layout->indexes_word = add_capture(planner, (struct capture){.lanes = use->indexes});
}

static void plan_accesses(struct planner *planner, const struct instruction_form *form)
{
    struct stream_block *block = &planner->plan.block;
    const struct memory_use *use = form_memory_use(form);
    for (size_t i = 0; i < use->access_count; i++) {
        const struct memory_access *access = &use->accesses[i];
        struct address_formula formula =
            access_formula(access, form, block->bytes + block->size, block->address + block->size);
        planner->accesses[block->access_count++] = (struct stream_access){
            value_of(planner, formula), access->size, block->instruction_count, access->writes};
    }
}

/* The word of the mask that chooses the instruction's FLOPs, or 0. It has at most 16 lanes. */
static uint8_t plan_mask(struct planner *planner, const struct instruction_form *form)
{
    if (!form->mask_register || !form->traits.flops)
        return 0;
    planner->plan.block.has_masks = true;
    return add_capture(planner, (struct capture){.lanes = {FILE_MASK, form->mask_register, 2}});
}

static uint8_t capture_rsp(struct planner *planner)
{
    return add_capture(planner, (struct capture){.formula = register_formula(GPR_RSP)});
}

static void plan_rsp_load(struct planner *planner)
{
    struct switch_layout *layout = &planner->plan.switching;
    layout->kind = planner->go ? STREAM_GO_STACK_SWITCHED : STREAM_STACK_SWITCHED;
    if (!planner->go)
        layout->time = add_capture(planner, (struct capture){.kind = CAPTURE_TIME});
    layout->rsp_before = capture_rsp(planner);
    planner->plan.block.instruction_count++;
    layout->rsp = capture_rsp(planner);
    planner->plan.block.instruction_count--;
}

static struct capture member_of(struct capture pointer, uint8_t offset)
{
    pointer.members[pointer.member_count++] = offset;
    return pointer;
}

/* The runtime is about to read the same pointers, so they are good. */
static void plan_goroutine_switch(struct planner *planner, bool resumes)
{
    struct switch_layout *layout = &planner->plan.switching;
    struct capture current = {CAPTURE_MEMORY, .formula = {.base = GPR_NONE,
                                                          .index = GPR_NONE,
                                                          .segment = SEGMENT_FS,
                                                          .displacement = planner->go->tls_offset}};
    struct capture gobuf = {
        CAPTURE_MEMORY,
        .formula = {.base = GPR_RSP, .index = GPR_NONE, .displacement = GOGO_ARGUMENT}};
    struct capture goroutine = resumes ? member_of(gobuf, GOBUF_G) : current;
    layout->kind = resumes ? STREAM_GOROUTINE_RESUMES : STREAM_GOROUTINE_YIELDS;
    layout->time = add_capture(planner, (struct capture){.kind = CAPTURE_TIME});
    layout->goroutine = add_capture(planner, goroutine);
    layout->stack_high = add_capture(planner, member_of(goroutine, G_STACK_HIGH));
    if (resumes)
        layout->rsp = add_capture(planner, member_of(gobuf, GOBUF_SP));
    layout->rsp_before = capture_rsp(planner);
    if (!resumes)
        layout->rsp = layout->rsp_before;
}

static bool is_go_site(const struct go_sites *go, object_address address)
{
    return go && (address == go->runtime.mcall || address == go->runtime.morestack ||
                  address == go->runtime.gogo);
}

/* False if the block ends with this instruction or before it. */
static bool plan_instruction(struct planner *planner, const struct observer *observer, size_t size)
{
    struct stream_block *block = &planner->plan.block;
    const struct instruction_form *form = decode(block->bytes + block->size, size - block->size);
    bool has_addresses =
        form && (observer->wants_addresses || (observer->wants_repeats && form->repeats));
    bool irregular = has_addresses && form_memory_use(form)->pattern != PATTERN_PLAIN;
    object_address address = block->object_address + block->size;
    bool switches_goroutine = is_go_site(planner->go, address);
    if (block->instruction_count && (irregular || !form || switches_goroutine))
        return false;
    if (irregular)
        plan_irregular(planner, form);
    else if (has_addresses)
        plan_accesses(planner, form);
    uint8_t mask_word = form && observer->wants_masks ? plan_mask(planner, form) : 0;
    block->flow = form ? form->flow : FLOW_NEXT;
    if (observer->wants_stack && shows_stack(block->flow))
        block->rsp = value_of(planner, register_formula(GPR_RSP));
    if (switches_goroutine)
        plan_goroutine_switch(planner, address == planner->go->runtime.gogo);
    else if (observer->wants_stack && form && form->loads_rsp)
        plan_rsp_load(planner);
    if (has_addresses)
        follow_writes(planner, form_memory_use(form));
    uint8_t length = form ? form->length : (uint8_t)size;
    planner->instructions[block->instruction_count++] =
        (struct stream_instruction){form, block->size, length, mask_word};
    block->size += length;
    return !irregular && !planner->plan.switching.rsp && block->flow == FLOW_NEXT &&
           block->size < size && block->instruction_count < ENOUGH_INSTRUCTIONS &&
           block->access_count < ENOUGH_ACCESSES && planner->plan.capture_count < ENOUGH_ACCESSES;
}

static void relate_to_header(struct stream_value *value, stream_word header)
{
    if (value->word == 0)
        value->offset -= header;
}

static void number_block(struct planner *planner, uint32_t index)
{
    struct planned_block *plan = &planner->plan;
    plan->block.index = index;
    plan->block.instructions_run = plan->block.is_excluded ? 0 : plan->block.instruction_count;
    plan->block.value_words = planner->words - 1;
    plan->header = stream_header(&plan->block);
    for (size_t i = 0; i < plan->block.access_count; i++)
        relate_to_header(&planner->accesses[i].address, plan->header);
    for (size_t i = 0; plan->block.irregular && i < G_N_ELEMENTS(planner->irregular.addresses); i++)
        relate_to_header(&planner->irregular.addresses[i], plan->header);
    if (plan->switching.rsp)
        plan->header |= RECORDED_SWITCH;
}

static const void *append(char **end, const void *contents, size_t size)
{
    *end += size;
    return memcpy(*end - size, contents, size);
}

/* In one allocation, with what is needed for every run first. */
static struct planned_block *keep_plan(const struct planner *planner)
{
    const struct stream_block *block = &planner->plan.block;
    size_t accesses = block->access_count * sizeof *planner->accesses;
    size_t irregular = block->irregular ? sizeof planner->irregular : 0;
    size_t instructions = block->instruction_count * sizeof *planner->instructions;
    size_t captures = planner->plan.capture_count * sizeof *planner->captures;
    struct planned_block *plan =
        g_malloc(sizeof *plan + accesses + irregular + instructions + captures + block->size);
    *plan = planner->plan;
    char *end = (char *)(plan + 1);
    plan->block.accesses = append(&end, planner->accesses, accesses);
    plan->irregular = irregular ? append(&end, &planner->irregular, irregular) : NULL;
    plan->block.instructions = append(&end, planner->instructions, instructions);
    plan->captures = append(&end, planner->captures, captures);
    plan->block.bytes = append(&end, block->bytes, block->size);
    return plan;
}

static guint hash_block(const void *key)
{
    const struct stream_block *block = key;
    guint hash = (guint)(block->address ^ block->address >> 32) + block->object_index;
    /* Generated code is rewritten at the same address again and again. */
    for (size_t i = 0; i < block->size; i++)
        hash = hash * 31 + block->bytes[i];
    return hash;
}

static gboolean same_block(const void *one, const void *other)
{
    const struct stream_block *a = one;
    const struct stream_block *b = other;
    return a->address == b->address && a->object_index == b->object_index &&
           a->object_address == b->object_address && a->size == b->size &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

const struct planned_block *block_table_plan(struct block_table *table,
                                             const struct stream_block *origin, size_t size)
{
    struct planner planner;
    planner.plan = (struct planned_block){.block = {.address = origin->address,
                                                    .bytes = origin->bytes,
                                                    .object = origin->object,
                                                    .is_excluded = origin->is_excluded,
                                                    .object_index = origin->object_index,
                                                    .object_address = origin->object_address}};
    planner.go = g_hash_table_lookup(table->go_sites, GUINT_TO_POINTER(origin->object_index));
    planner.value_count = 0;
    planner.words = 1;
    while (plan_instruction(&planner, table->observer, size))
        continue;
    struct planned_block *plan = g_hash_table_lookup(table->known, &planner.plan.block);
    if (!plan) {
        number_block(&planner, table->blocks->len);
        plan = keep_plan(&planner);
        g_ptr_array_add(table->blocks, plan);
        g_hash_table_add(table->known, plan);
    }
    return plan;
}

const struct planned_block *block_table_shorten(struct block_table *table,
                                                const struct stream_block *block, size_t count)
{
    const struct stream_instruction *last = &block->instructions[count - 1];
    return block_table_plan(table, block, last->offset + last->length);
}

static guint hash_join(const void *key)
{
    const struct stream_block *block = key;
    return block->joined->index * 31 + (guint)block->address;
}

static gboolean same_join(const void *one, const void *other)
{
    const struct stream_block *a = one;
    const struct stream_block *b = other;
    return a->joined == b->joined && a->bytes == b->bytes;
}

bool block_can_be_joined(const struct planned_block *plan)
{
    return !plan->block.irregular && !plan->block.has_masks && !(plan->header & RECORDED_SWITCH);
}

bool block_table_can_join(const struct planned_block *before, const struct planned_block *plan)
{
    size_t accesses = (size_t)plan->block.access_count + before->block.access_count;
    for (const struct stream_block *each = before->block.joined; each; each = each->joined)
        accesses += each->access_count;
    return block_can_be_joined(before) && block_can_be_joined(plan) &&
           accesses <= STREAM_MOST_JOINED_ACCESSES &&
           before->block.value_words + plan->block.value_words <= STREAM_SIZE_MASK;
}

static bool add_rises(const struct stream_block *block, size_t first, size_t end, int64_t *rise)
{
    for (const struct stream_instruction *each = block->instructions + first;
         each < block->instructions + end; each++)
        if (!each->form || !add_stack_rise(each->form, block->bytes + each->offset, rise))
            return false;
    return true;
}

/* Tells a join's `rsp` from that of an earlier block, if only constants have been added since. */
static bool derive_rsp(struct stream_block *join)
{
    const struct stream_block *shown = join->joined;
    while (shown && !shows_stack(shown->flow))
        shown = shown->joined;
    if (!shown)
        return false;
    int64_t rise = 0;
    for (const struct stream_block *each = join; each != shown->joined; each = each->joined)
        if (!add_rises(each, each == shown ? each->instruction_count - 1U : 0,
                       each->instruction_count - (each == join), &rise))
            return false;
    if (ABS(rise + (int64_t)shown->rsp.offset) > INT32_MAX)
        return false;
    join->rsp = (struct stream_value){shown->rsp.offset + (uint64_t)rise, shown->rsp.word};
    return true;
}

static void move_to_join(struct stream_value *value, const struct planned_block *plan,
                         const struct planned_block *join)
{
    if (value->word)
        value->word += joined_words(join);
    else
        value->offset += plan->header - join->header;
}

const struct planned_block *block_table_join(struct block_table *table,
                                             const struct planned_block *before,
                                             const struct planned_block *plan)
{
    struct planned_block like = *plan;
    like.block.joined = &before->block;
    struct planned_block *join = g_hash_table_lookup(table->joins, &like);
    if (join)
        return join;
    like.block.data = NULL;
    like.block.index = table->blocks->len;
    like.block.instructions_run += before->block.instructions_run;
    bool derives_rsp = plan->block.rsp.word && derive_rsp(&like.block);
    if (derives_rsp && plan->block.access_count == 0)
        like.block.value_words = like.capture_count = 0;
    like.block.value_words += before->block.value_words;
    like.header = stream_header(&like.block);
    join = g_malloc(sizeof like + like.block.access_count * sizeof(struct stream_access));
    *join = like;
    struct stream_access *accesses = (struct stream_access *)(join + 1);
    for (size_t i = 0; i < like.block.access_count; i++) {
        accesses[i] = like.block.accesses[i];
        move_to_join(&accesses[i].address, plan, join);
    }
    join->block.accesses = accesses;
    if (!derives_rsp)
        move_to_join(&join->block.rsp, plan, join);
    g_ptr_array_add(table->blocks, join);
    g_hash_table_add(table->joins, join);
    return join;
}

void block_table_init(struct block_table *table, const struct observer *observer)
{
    *table = (struct block_table){
        observer, g_ptr_array_new_with_free_func(g_free), g_hash_table_new(hash_block, same_block),
        g_hash_table_new(hash_join, same_join), g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void block_table_clear(struct block_table *table)
{
    const struct observer *observer = table->observer;
    for (guint i = 0; observer->release_block && i < table->blocks->len; i++) {
        struct stream_block *block = table->blocks->pdata[i];
        if (block->data)
            observer->release_block(observer->context, block);
    }
    g_hash_table_unref(table->known);
    g_hash_table_unref(table->joins);
    g_hash_table_unref(table->go_sites);
    g_ptr_array_unref(table->blocks);
}
