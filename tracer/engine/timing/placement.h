/* Keeps a space's probes where the scope, and the calls seen so far, need them. */
#ifndef TIMING_PLACEMENT_H
#define TIMING_PLACEMENT_H

#include "strategy_state.h"

/* Gives the space its timing state, if it has none yet. */
void placement_open(struct space *space);
/* Gets the space ready for this thread to run, and gives it a thread context. False if it
 * is to run without probes. May halt other threads. */
bool placement_prepare(struct thread *thread);
/* Tells the probes, and the code cache, which calls are suspended. */
void placement_publish_suspensions(struct space *space);
/* Takes everything of ours out of the program. Halts other threads. */
void placement_withdraw(struct thread *thread);
void placement_close(struct space *space);

#endif
