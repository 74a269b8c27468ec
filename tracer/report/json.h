/* Parts of the JSON that reports and diffs share. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include "tracer/report.h"

/* These two take `value` over. A member is one of the outermost object, and not its last. */
void write_json_value(FILE *out, json_t *value);
void write_member(FILE *out, const char *name, json_t *value);
void write_string(FILE *out, const char *raw);

json_t *events_json(const struct profile *profile, const struct events *events);
json_t *texts_json(const char *const *texts, size_t count);
json_t *runs_json(const GPtrArray *runs);

#endif
