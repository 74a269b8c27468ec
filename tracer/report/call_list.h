/* Who calls whom, as a view asks for it. */
#ifndef REPORT_CALL_LIST_H
#define REPORT_CALL_LIST_H

#include "tracer/calls.h"
#include "tracer/report.h"

/* A GArray of struct call, one for each caller and callee, the most instructions first. With
 * --calls-of it holds the calls into those functions and then the calls out of them. */
GArray *view_calls(const struct view *view, struct profile *profile);
/* A raw sentence for the caller to free if --calls-of matches nothing, or NULL. */
char *describe_missing_calls(const struct view *view, struct profile *profile);
/* "(start)" where counting began. */
const char *caller_name(const struct call *call);
/* The first `count` of them. */
struct grid *calls_grid(const GArray *calls, size_t count);

#endif
