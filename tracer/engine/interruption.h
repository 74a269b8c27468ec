/* A stop or an ignored signal makes some system calls of a traced thread fail with EINTR. */
#ifndef ENGINE_INTERRUPTION_H
#define ENGINE_INTERRUPTION_H

#include "thread.h"

/* Restarts such a call instead, unless a handler runs. `motion` is what the thread was doing. */
void interruption_hide(struct thread *thread, enum motion motion);

#endif
