/* Makes copies write the stream's records, when there is an observer.
 *
 * A run through a superblock writes at fixed distances from `record_base`, and each block where the
 * run may leave stores in `record_used` how far that goes. The next superblock adds the two. What
 * is true of a run that is cut short is worked out in record_ring.c.
 *
 * A record that is joined to the one before takes its place, and stands for both. So its header is
 * *owed* until it is known to be the last, and a rare way out pays it in a detour. */
#include "core/core.h"
#include "dbt/opt/passes.h"
#include "emit.h"
#include "record_stores.h"
#include "records/stream_feed.h"

enum { LINE_WORDS = 8, PREFETCH_WORDS = 256 };

/* Leaves the next superblock's base in r11. Whether the chunk is full is judged by the base of the
 * one before, which need not be waited for. */
static void emit_next_base(struct emitter *emitter)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    ASM(code, MOVZX_ECX_FROM_GS);
    asm_u32(code, (uint32_t)CONTEXT(record_base) + RECORD_GRANULE_BITS / 8);
    ASM(code, MOVZX_ECX_FROM_GS_RCX);
    asm_u32(code, (uint32_t)CONTEXT(full_granules));
    emit_exit_unless_rcx_zero(emitter, EXIT_RECORDS_FULL);
    emit_spill(emitter, GPR_R11);
    asm_load_32(code, GPR_RCX, CONTEXT(record_used));
    asm_load_32(code, GPR_R11, CONTEXT(record_base));
    asm_add(code, GPR_R11, GPR_R11, GPR_RCX, 0);
    asm_store_32(code, CONTEXT(record_base), GPR_R11);
    emitter->state.recording = true;
    emit_translation_entry(emitter);
    emitter->run = (struct record_run){.base_in_r11 = true};
}

/* A word of the superblock's records, with their base loaded into a register that it spills. */
static struct record_place emit_place(struct emitter *emitter, enum gpr base, size_t word)
{
    if (base != GPR_R11 || !emitter->run.base_in_r11) {
        emit_spill(emitter, base);
        asm_load_32(&emitter->code, base, CONTEXT(record_base));
    }
    emitter->run.base_in_r11 |= base == GPR_R11;
    return (struct record_place){base, (ptrdiff_t)word};
}

static void emit_word(struct emitter *emitter, enum gpr base, size_t word, stream_word value)
{
    record_store_constant(&emitter->code, emit_place(emitter, base, word), value);
}

static void emit_used(struct emitter *emitter, size_t words)
{
    if (emitter->run.used != words)
        asm_store_constant_32(&emitter->code, CONTEXT(record_used),
                              (uint32_t)(words * sizeof(stream_word)));
    emitter->run.used = words;
}

/* At most two of the three are taken. */
static enum gpr spare_gpr(unsigned taken)
{
    return !(taken >> GPR_R10 & 1) ? GPR_R10 : !(taken >> GPR_R9 & 1) ? GPR_R9 : GPR_R8;
}

/* rcx and r11 stay spilled until the program needs them, so they cost the least. */
static void emit_capture(struct emitter *emitter, const struct capture *capture, size_t word)
{
    const struct address_formula *formula = &capture->formula;
    bool has_formula = capture->kind == CAPTURE_REGISTERS && !capture->lanes.file;
    unsigned read = has_formula ? 1U << formula->base | 1U << formula->index : 0;
    emit_restore_all(emitter, (uint16_t)read);
    enum gpr base = read >> GPR_R11 & 1 ? spare_gpr(read) : GPR_R11;
    enum gpr scratch =
        emitter->state.spilled >> GPR_RCX & 1 ? GPR_RCX : spare_gpr(read | 1U << base);
    if (capture_needs_scratch(capture))
        emit_spill(emitter, scratch);
    record_store_capture(emitter, emit_place(emitter, base, word), capture, scratch);
    emit_restore_all(emitter, (uint16_t)~LOOKUP_REGISTERS);
}

static void emit_owed_header(struct emitter *emitter, enum gpr base)
{
    struct record_run *run = &emitter->run;
    if (run->owed)
        emit_word(emitter, base, run->owed->word, run->owed->plan->header);
    run->owed = NULL;
}

bool record_is_owed(const struct emitter *emitter)
{
    return emitter->state.recording &&
           (emitter->run.owed || emitter->run.used != emitter->run.words);
}

void record_pay(struct emitter *emitter, enum gpr scratch)
{
    if (!emitter->state.recording)
        return;
    emit_owed_header(emitter, scratch);
    emit_used(emitter, emitter->run.words);
}

/* Only hot code is worth the stream's further blocks. */
static bool joins_records(const struct emitter *emitter)
{
    return emitter->graph->is_hot && emitter->cache->space->engine->options.observer->joins_blocks;
}

/* The record of the stream's block that starts at this place in one of the graph's. */
static struct placed_record *add_record(struct emitter *emitter, const struct block *block,
                                        size_t at)
{
    const struct space *space = emitter->cache->space;
    struct block_table *table = &space->engine->stream->table;
    struct record_run *run = &emitter->run;
    const struct planned_block *plan = stream_plan_block(
        table, space, space_find_code(space, block->address), block->address + (at - block->at),
        emitter->graph->bytes + at, block->at + block->size - at);
    if (run->record && joins_records(emitter) && block_table_can_join(run->record->plan, plan)) {
        plan = block_table_join(table, run->record->plan, plan);
        run->words = run->record->word;
    } else {
        emit_owed_header(emitter, GPR_R11);
    }
    run->record = &NEXT_IN(emitter->records, emitter->draft.record_count);
    *run->record = (struct placed_record){plan, (uint16_t)run->words, .at = (uint16_t)at};
    run->words += record_words(plan->header);
    run->next_capture = 0;
    run->owed = run->record;
    return run->record;
}

/* Otherwise a detour can pay for the few that do. */
static bool often_leaves_superblock(const struct graph *graph, size_t block)
{
    if (block + 1 == graph->block_count || !graph->blocks[block + 1].continues)
        return true;
    return is_conditional(&graph->blocks[block]) &&
           (graph_last_instruction(graph, block)->form->flow != FLOW_CONDITIONAL ||
            !graph_jumps_rarely(graph, block));
}

static void emit_header(struct emitter *emitter, const struct ir_instruction *instruction)
{
    const struct block *block = &emitter->graph->blocks[instruction->block];
    struct record_run *run = &emitter->run;
    emit_position(emitter, instruction->at);
    if (!emitter->state.recording)
        emit_next_base(emitter);
    const struct placed_record *record = add_record(emitter, block, instruction->at);
    for (; run->prefetched < run->words; run->prefetched += LINE_WORDS)
        record_prefetch(&emitter->code,
                        emit_place(emitter, GPR_R11, run->prefetched + PREFETCH_WORDS));
    if (!joins_records(emitter) || !block_can_be_joined(record->plan))
        emit_owed_header(emitter, GPR_R11);
    if (record->at + record->plan->block.size == block->at + block->size &&
        often_leaves_superblock(emitter->graph, instruction->block))
        record_pay(emitter, GPR_R11);
}

/* The values that the latest record has yet to take at this place among the graph's bytes. */
static void emit_captures(struct emitter *emitter, size_t at)
{
    struct record_run *run = &emitter->run;
    const struct planned_block *plan = run->record->plan;
    for (; run->next_capture < plan->capture_count; run->next_capture++) {
        const struct capture *capture = &plan->captures[run->next_capture];
        size_t offset = capture->instruction < plan->block.instruction_count
                            ? plan->block.instructions[capture->instruction].offset
                            : plan->block.size;
        if (run->record->at + offset != at)
            return;
        emit_position(emitter, at);
        emit_capture(emitter, capture, run->record->word + joined_words(plan) + capture->word);
    }
}

void record_instruction(struct emitter *emitter, const struct ir_instruction *instruction)
{
    const struct placed_record *record = emitter->state.recording ? emitter->run.record : NULL;
    bool begins_record = !record || instruction->at >= record->at + record->plan->block.size;
    if (begins_record)
        emit_header(emitter, instruction);
    emit_captures(emitter, instruction->at);
    if (!begins_record)
        return;
    emit_translation_entry(emitter);
    emitter->run.record->captured = emitter->state.offset;
}

void record_end_of_block(struct emitter *emitter)
{
    emit_captures(emitter, emitter->state.at);
}

void record_closing_return(struct emitter *emitter, enum variant variant)
{
    if (!emitter->graph->is_recorded || variant_outer(variant) == VARIANT_IDLE)
        return;
    const struct record_run before = emitter->run;
    emit_word(emitter, GPR_RCX, before.words,
              variant_is_excluded(variant) ? RECORDED_INCLUSION : RECORDED_CLOSING);
    emit_used(emitter, before.words + 1);
    emitter->run = before;
}

static bool begin_note(struct emitter *emitter, stream_word header)
{
    if (!stream_of(emitter->cache->space->engine))
        return false;
    emit_next_base(emitter);
    emit_used(emitter, record_words(header));
    emit_word(emitter, GPR_R11, 0, header);
    return true;
}

static void record_entry(struct emitter *emitter, stream_word header, program_address rip)
{
    if (!begin_note(emitter, header))
        return;
    asm_load_32(&emitter->code, GPR_RCX, CONTEXT(region));
    record_store_gpr(&emitter->code, emit_place(emitter, GPR_R11, OPENING_REGION), GPR_RCX);
    emit_word(emitter, GPR_R11, OPENING_RIP, rip);
    record_store_gpr(&emitter->code, emit_place(emitter, GPR_R11, OPENING_RSP), GPR_RSP);
    emit_spill_only(emitter, LINK_REGISTERS);
}

void record_region_entry(struct emitter *emitter, program_address rip)
{
    record_entry(emitter, RECORDED_OPENING, rip);
}

void record_exclusion(struct emitter *emitter, program_address rip)
{
    if (emitter->graph->entry.variant != VARIANT_IDLE)
        record_entry(emitter, RECORDED_EXCLUSION, rip);
}

void record_region_exit(struct emitter *emitter)
{
    if (begin_note(emitter, RECORDED_CLOSING))
        emit_spill_only(emitter, LINK_REGISTERS);
}
