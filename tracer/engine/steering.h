/* A debugger's run: what it is heading for, and what makes it pause. */
#ifndef ENGINE_STEERING_H
#define ENGINE_STEERING_H

#include "space.h"
#include "tracer/control.h"

struct steering {
    const struct goal *goal; /* NULL between runs, and unless the engine is debugging */
    const struct space *goal_space;
    bool paused;
    struct pause pause;
};

/* Serves the hook at rip as hooks_visit does. True if the thread is to stay where it is. */
bool steering_visit(struct thread *thread);
/* True if the signal that is due has to be reported before it is delivered. */
bool steering_pauses_for_signal(struct thread *thread);
/* Whether a signal is the terminal's Ctrl-C, which is meant for the debugger. */
bool steering_withholds(struct thread *thread, const siginfo_t *info);

#endif
