/* What GLib's option parser leaves to its callers. */
#ifndef TRACER_OPTIONS_H
#define TRACER_OPTIONS_H

#include "tracer/base.h"

/* The flags and kind of a GOptionEntry whose function gets the value's bytes in any locale. */
#define OPTION_CALLBACK G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK

/* Parses a whole number in [least, most] as the value of an option. */
bool option_number(const char *option, const char *value, uint64_t least, uint64_t most,
                   uint64_t *number, GError **error);

/* Appends a copy of a repeatable option's value to a list, which may be NULL. */
void strv_append(char ***list, const char *value);

/* Adds `count` entries. Those whose long names are in `hidden`, which is NULL-terminated or NULL,
 * are parsed but not listed by --help. */
void option_group_add(GOptionGroup *group, const GOptionEntry *entries, size_t count,
                      const char *const *hidden);

#endif
