#include "tracer/events.h"

#include "tracer/choice.h"

const struct event_type event_types[EVENT_COUNT] = {
    [EVENT_INSTRUCTIONS] = {"instructions", "instructions", true},
    [EVENT_LOADS] = {"loads", "loads", true},
    [EVENT_STORES] = {"stores", "stores", true},
    [EVENT_MEMORY_INSTRUCTIONS] = {"memory_instructions", "memory instructions", true},
    [EVENT_BYTES_READ] = {"bytes_read", "bytes read", true},
    [EVENT_BYTES_WRITTEN] = {"bytes_written", "bytes written", true},
    [EVENT_BRANCHES] = {"branches", "branches", true},
    [EVENT_FLOPS_SP] = {"flops_sp", "single FLOPs", true},
    [EVENT_FLOPS_DP] = {"flops_dp", "double FLOPs", true},
    [EVENT_CONDITIONAL_BRANCHES] = {"conditional_branches", "conditional branches", false},
    [EVENT_TAKEN_BRANCHES] = {"taken_branches", "conditional branches taken", false},
    [EVENT_FLOPS_SCALAR] = {"flops_scalar", "scalar FLOPs", false},
    [EVENT_FLOPS_128] = {"flops_128", "128-bit FLOPs", false},
    [EVENT_FLOPS_256] = {"flops_256", "256-bit FLOPs", false},
    [EVENT_FLOPS_512] = {"flops_512", "512-bit FLOPs", false},
};

bool event_parse(const char *name, enum event *event, GError **error)
{
    int found = choose("event", name, event_types, EVENT_COUNT, sizeof *event_types, error);
    if (found >= 0)
        *event = (enum event)found;
    return found >= 0;
}

enum width instruction_width(const struct instruction_form *form)
{
    if (form->traits.precision == PRECISION_NONE)
        return WIDTH_NONE;
    switch (form->traits.vector_bits) {
    case 128:
        return WIDTH_128;
    case 256:
        return WIDTH_256;
    case 512:
        return WIDTH_512;
    default:
        return WIDTH_SCALAR;
    }
}

const char *width_name(enum width width)
{
    static const char *const names[] = {"scalar", "128", "256", "512", "none"};
    return names[width];
}

void events_add_instruction(struct events *sum, const struct counted_instruction *instruction)
{
    const struct instruction_form *form = instruction->form;
    const struct instruction_traits *traits = &form->traits;
    uint64_t runs = instruction->counts.runs;
    uint64_t accesses = form->repeats ? instruction->counts.iterations : runs;
    uint64_t *count = sum->count;

    count[EVENT_INSTRUCTIONS] += runs;
    count[EVENT_LOADS] += runs * traits->loads;
    count[EVENT_STORES] += runs * traits->stores;
    count[EVENT_MEMORY_INSTRUCTIONS] += runs * (traits->loads | traits->stores);
    count[EVENT_BYTES_READ] += accesses * traits->bytes_read;
    count[EVENT_BYTES_WRITTEN] += accesses * traits->bytes_written;
    count[EVENT_BRANCHES] += runs * traits->branches;
    if (form->flow == FLOW_CONDITIONAL || form->flow == FLOW_LOOP) {
        count[EVENT_CONDITIONAL_BRANCHES] += runs;
        count[EVENT_TAKEN_BRANCHES] += instruction->counts.taken;
    }
    if (traits->precision != PRECISION_NONE) {
        uint64_t flops = runs * traits->flops;
        count[traits->precision == PRECISION_SINGLE ? EVENT_FLOPS_SP : EVENT_FLOPS_DP] += flops;
        count[EVENT_FLOPS_SCALAR + instruction_width(form)] += flops;
    }
}

void events_add(struct events *sum, const struct events *more)
{
    for (size_t i = 0; i < EVENT_COUNT; i++)
        sum->count[i] += more->count[i];
}
