/* A saved profile as a JSON document: its identity, its limit, and how it holds raw text. */
#ifndef PROFILE_DOCUMENT_H
#define PROFILE_DOCUMENT_H

#include "tracer/profile.h"

#include <jansson.h>

#define PROFILE_FORMAT "optally-profile"
enum { PROFILE_VERSION = 1, PROFILE_MAX_MIB = 512 };

extern const char *const run_ending_names[RUN_KILLED + 1];

/* Reads a file that says it is a profile of a version that we know. */
json_t *document_read(const char *path, GError **error);
/* Leaves its members null. Its strings must be free of control characters, as those of
 * document_text are. */
bool document_write(json_t *document, const char *path, GError **error);
bool document_damaged(const char *path, const char *part, GError **error);

/* JSON strings are UTF-8 and names need not be, so they are percent-encoded. NULL is null. */
json_t *document_text(const char *raw);
/* NULL if `text` is not such a string. The caller frees it. */
char *document_raw_text(const json_t *text);

#endif
