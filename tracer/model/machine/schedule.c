#include "schedule.h"

#include "../predictor.h"

#include "tracer/events.h"

static uint32_t saturated(double time)
{
    return (uint32_t)MIN(time, UINT32_MAX);
}

/* Where the peak does not double with the width, a wide instruction takes its units longer. */
static double width_slowdown(const struct machine_model *machine, enum width width)
{
    if (width == WIDTH_NONE)
        return 1;
    double doubled = machine_peak_flops(machine, WIDTH_SCALAR) * (1U << width);
    return MAX(doubled / machine_peak_flops(machine, width), 1);
}

static struct timed_instruction time_form(const struct instruction_form *form,
                                          const struct machine_model *machine)
{
    enum work work = form ? form_work(form) : WORK_INTEGER;
    struct timed_instruction timed = {
        .issue = saturated((double)ticks_at_rate(1, machine->instructions_per_cycle)),
        .latency = (uint32_t)ticks_of(machine->work[work].latency),
        .interval = saturated((double)ticks_of(machine->work[work].interval) *
                              width_slowdown(machine, form ? instruction_width(form) : WIDTH_NONE)),
        .unit = work == WORK_FUSED         ? WORK_FLOAT_MULTIPLY
                : work == WORK_SQUARE_ROOT ? WORK_FLOAT_DIVIDE
                                           : work,
    };
    if (form)
        timed.flow = form_dataflow(form);
    for (size_t i = 0; i < G_N_ELEMENTS(timed.flow.targets); i++)
        if (!timed.flow.targets[i])
            timed.flow.targets[i] = UNREAD_REGISTER;
    /* A plain load, store or branch has no other work to do. */
    if (form && work == WORK_MOVE &&
        (form->traits.loads || form->traits.stores || form->traits.branches))
        timed.latency = timed.interval = 0;
    /* Cores fuse it with the comparison before it. */
    if (form && form->flow == FLOW_CONDITIONAL)
        timed.issue = 0;
    return timed;
}

static struct timed_access time_access(const struct stream_access *access,
                                       const struct machine_model *machine)
{
    ticks port =
        ticks_at_rate(1, access->writes ? machine->stores_per_cycle : machine->loads_per_cycle);
    ticks bytes = ticks_at_rate(access->size, machine->tiers[TIER_D1].bytes_per_cycle);
    return (struct timed_access){access->address, MAX(access->size, 1U) - 1,
                                 saturated((double)MAX(port, bytes))};
}

static uint8_t list_accesses(const struct stream_block *block, size_t instruction, bool writes,
                             const struct machine_model *machine, struct timed_access **next)
{
    uint8_t count = 0;
    for (size_t i = 0; i < block->access_count && !block->irregular; i++)
        if (block->accesses[i].instruction == instruction && block->accesses[i].writes == writes)
            (*next)[count++] = time_access(&block->accesses[i], machine);
    *next += count;
    return count;
}

/* Whether the instruction is the first of its block to have a byte in some line. */
static bool starts_line(const struct stream_block *block, size_t instruction, unsigned line_bits)
{
    program_address before = block->address + block->instructions[instruction].offset - 1;
    program_address last = before + block->instructions[instruction].length;
    return instruction == 0 || last >> line_bits != before >> line_bits;
}

struct schedule *schedule_new(const struct stream_block *block, const struct machine_model *machine)
{
    size_t count = block->instruction_count;
    struct schedule *schedule = g_malloc0(
        sizeof *schedule + count * (sizeof(struct timed_instruction) + sizeof(struct extras)) +
        block->access_count * sizeof(struct timed_access));
    struct timed_access *accesses = (struct timed_access *)(schedule->instructions + count);
    *schedule = (struct schedule){
        .block = block,
        .address = block->address,
        .end = block->address + block->size,
        .part = NO_PART,
        .branch_key = predictor_key(block->address + block->size),
        .prediction = prediction_for(block->flow),
        .count = block->instruction_count,
        .irregular = block->irregular,
        .branches = block->flow != FLOW_NEXT,
        .is_excluded = block->is_excluded,
        .accesses = accesses,
        .counts = (struct extras *)(accesses + block->access_count),
    };
    unsigned line_bits = (unsigned)__builtin_ctz(machine->caches[CACHE_I1].line);
    for (size_t i = 0; i < count; i++) {
        struct timed_instruction *timed = &schedule->instructions[i];
        *timed = time_form(block->instructions[i].form, machine);
        timed->reads = list_accesses(block, i, false, machine, &accesses);
        timed->writes = list_accesses(block, i, true, machine, &accesses);
        timed->starts_line = starts_line(block, i, line_bits);
    }
    return schedule;
}

void schedule_hand_over(struct schedule *schedule, struct profile *profile)
{
    static const struct extras none;
    for (size_t i = 0; i < schedule->count; i++) {
        struct extras *counts = &schedule->counts[i];
        counts->count[EXTRA_CYCLES] = schedule->instructions[i].cycles;
        if (memcmp(counts, &none, sizeof none) == 0)
            continue;
        profile_count_extras(profile, schedule->part, profile_block_of(profile, schedule->block, i),
                             counts);
        *counts = none;
        schedule->instructions[i].cycles = 0;
    }
}
