/* Writes users' files so that a failure loses nothing. */
#ifndef TRACER_FILES_H
#define TRACER_FILES_H

#include "tracer/base.h"

/* Finds out, without changing it, whether file_replace could write `path`. */
bool file_check_writable(const char *path, GError **error);
/* Replaces the file atomically, keeping its permissions and any symbolic link to it. Devices, pipes
 * and open descriptors such as /dev/stdout are written in place. */
bool file_replace(const char *path, const void *contents, size_t size, GError **error);

/* The same for contents that are written bit by bit, to `fd`. */
struct file_stream {
    int fd;
    char *temporary; /* NULL if it is written in place */
};

bool file_stream_open(struct file_stream *file, const char *path, GError **error);
/* Puts what was written at `path`, which is in the same file system as the one opened. */
bool file_stream_commit(struct file_stream *file, const char *path, GError **error);
/* Drops whatever was not committed. */
void file_stream_close(struct file_stream *file);

#endif
