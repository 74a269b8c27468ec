/* A program that runs uncounted during an attachment, and ends the attachment when it ends. */
#ifndef CLI_COMPANION_H
#define CLI_COMPANION_H

#include "tracer/base.h"

#include <signal.h>

struct companion {
    char *const *program;
    sigset_t mask_before;
    int status_pipe; /* or -1 */
};

/* Call before attaching. Fails if there is no such program. */
bool companion_prepare(struct companion *companion, char *const *program, GError **error);
/* Call while attached. */
bool companion_start(struct companion *companion, GError **error);
/* Call after detaching, whether it was started or not. Waits, and returns its exit status. */
int companion_finish(struct companion *companion);

#endif
