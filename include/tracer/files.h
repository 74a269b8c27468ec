/* Writes users' files so that a failure loses nothing. */
#ifndef TRACER_FILES_H
#define TRACER_FILES_H

#include "tracer/base.h"

/* Finds out, without changing it, whether file_replace could write `path`. */
bool file_check_writable(const char *path, GError **error);
/* Replaces the file atomically, keeping its permissions and any symbolic link to it. Devices, pipes
 * and open descriptors such as /dev/stdout are written in place. */
bool file_replace(const char *path, const void *contents, size_t size, GError **error);

#endif
