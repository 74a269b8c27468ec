/* Finds what a misspelt name may have meant. */
#ifndef TRACER_NEAREST_H
#define TRACER_NEAREST_H

#include <stddef.h>

/* Up to `most` distinct candidates that are a few edits from `word` or contain it, in any letter
 * case, the nearest first. NULL-terminated and possibly empty; free it with g_strfreev. */
char **nearest_names(const char *word, const char *const *candidates, size_t count, size_t most);

#endif
