/* A live count on the terminal, for runs of more than a second. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "tracer/base.h"

/* Starts as all zero. */
struct progress {
    int column; /* where it stands on the screen, counted from 1, or 0 */
};

/* Does nothing unless stderr is a terminal that we may draw on. */
void progress_show(struct progress *progress, uint64_t instructions, double seconds);
void progress_hide(struct progress *progress);

#endif
