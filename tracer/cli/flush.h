#ifndef CLI_FLUSH_H
#define CLI_FLUSH_H

#include "tracer/base.h"

#include <errno.h>
#include <stdio.h>

/* Fails if anything that was written to stdout has been lost. */
static inline bool flush_stdout(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, "cannot write the report: %s; send it somewhere else", g_strerror(errno));
}

#endif
