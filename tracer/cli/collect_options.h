/* The options that collect more than counts: --cache-sim, --call-graph, --per-call and their
 * settings. */
#ifndef CLI_COLLECT_OPTIONS_H
#define CLI_COLLECT_OPTIONS_H

#include "scope_options.h"

/* Adds them to a group whose data is a struct scope_options. */
void collect_options_add(GOptionGroup *group, bool hidden);
/* What to collect, with the caches and costs that the options leave open filled in. */
struct collection collect_options_settle(const struct scope_options *options);

/* --costs alone, for commands that read saved profiles. */
GOptionGroup *cost_option_group(struct cost_changes *costs);

#endif
