/* Looks up what a user has typed in one of the project's tables. */
#ifndef TRACER_CHOICE_H
#define TRACER_CHOICE_H

#include "tracer/base.h"

/* The index of the row called `name`, in any letter case, among `count` rows of `row_size` bytes
 * that each start with their name. Otherwise -1, and an error that lists every `kind`. */
int choose(const char *kind, const char *name, const void *rows, size_t count, size_t row_size,
           GError **error);

#endif
