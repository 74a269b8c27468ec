/* The quantities that are worked out from an instruction and its counts. */
#ifndef TRACER_EVENTS_H
#define TRACER_EVENTS_H

#include "tracer/profile.h"

enum event {
    EVENT_INSTRUCTIONS,
    EVENT_LOADS,
    EVENT_STORES,
    EVENT_MEMORY_INSTRUCTIONS,
    EVENT_BYTES_READ,
    EVENT_BYTES_WRITTEN,
    EVENT_BRANCHES,
    EVENT_FLOPS_SP,
    EVENT_FLOPS_DP,
    EVENT_CONDITIONAL_BRANCHES,
    EVENT_TAKEN_BRANCHES, /* of the conditional ones */
    EVENT_FLOPS_SCALAR,   /* both precisions, as in the next three */
    EVENT_FLOPS_128,
    EVENT_FLOPS_256,
    EVENT_FLOPS_512,
    EVENT_COUNT,
};

struct event_type {
    const char *name;  /* in --show, JSON and CSV */
    const char *label; /* after a number in a sentence */
    bool standard;     /* in JSON and CSV rows without --show */
};

extern const struct event_type event_types[EVENT_COUNT];

/* Fails, listing the events, if there is none of that name. */
bool event_parse(const char *name, enum event *event, GError **error);

struct events {
    uint64_t count[EVENT_COUNT];
};

void events_add_instruction(struct events *sum, const struct counted_instruction *instruction);
void events_add(struct events *sum, const struct events *more);

/* How wide an instruction's floating-point work is. In the order of the EVENT_FLOPS_ widths. */
enum width { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_NONE };

enum width instruction_width(const struct instruction_form *form);
const char *width_name(enum width width); /* "scalar", "128", "256", "512" or "none" */

#endif
