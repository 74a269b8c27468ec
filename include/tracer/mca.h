/* What llvm-mca's model of this CPU predicts for a profile's hottest blocks. */
#ifndef TRACER_MCA_H
#define TRACER_MCA_H

#include "tracer/profile.h"

struct port_pressure {
    char *name;
    double cycles; /* for which one run of the block keeps it busy */
};

/* Instructions that always ran one after another. */
struct analysed_block {
    const char *function, *object; /* the profile's */
    object_address address;
    size_t instructions;
    double share; /* of the profile's instructions */

    /* In cycles. */
    double cycles;     /* a run, when the block is repeated in a loop */
    double throughput; /* the same, if no instruction had to wait for another */
    double latency;    /* of a single run */
    GArray *ports;     /* struct port_pressure, busiest first */
};

struct static_analysis {
    char *cpu;      /* as LLVM names it, or NULL */
    GArray *blocks; /* struct analysed_block, hottest first */
};

/* After a failure the analysis holds the blocks that did not fail. Clear it either way. */
bool mca_analyse(struct profile *profile, struct static_analysis *analysis, GError **error);
void static_analysis_clear(struct static_analysis *analysis);

#endif
