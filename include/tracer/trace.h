/* Writes the stream as a trace: a line for each instruction. Part of the report module. */
#ifndef TRACER_TRACE_H
#define TRACER_TRACE_H

#include "tracer/stream.h"

struct trace_format;

/* Fails, listing the formats, if there is none of that name. */
const struct trace_format *trace_format_find(const char *name, GError **error);

struct trace_options {
    const struct trace_format *format;
    enum syntax syntax;
    bool memory;
    bool kernel_ids;                      /* name threads by their ids, and not by numbers from 1 */
    const struct mnemonic_filter *filter; /* or NULL */
    uint64_t limit;                       /* of lines, or 0 */
    uint64_t sample;                      /* keeps every such access, and only their lines; or 0 */
};

struct trace;

/* `fd` and the filter stay the caller's. */
struct trace *trace_new(const struct trace_options *options, int fd);
const struct observer *trace_observer(const struct trace *trace);
/* 0, or the errno that ended the writing. All is written whenever engine_run returns. */
int trace_write_error(const struct trace *trace);
/* After the engine has been freed. */
void trace_free(struct trace *trace);

#endif
