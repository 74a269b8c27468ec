/* Keeps a space's probes where the scope, and the calls seen so far, need them. */
#ifndef TIMING_PLACEMENT_H
#define TIMING_PLACEMENT_H

#include "state.h"

/* Gets the space ready for this thread to run, and gives the thread a slot. False if it is to run
 * without probes. May halt other threads. */
bool placement_prepare(struct thread *thread);
/* Takes everything of ours out of the program. Halts other threads. */
void placement_withdraw(struct thread *thread);
/* Where calibration_routine lies in the program, or 0. */
program_address placement_calibration(struct thread *thread);
void placement_close(struct space *space);

#endif
