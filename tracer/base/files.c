#include "tracer/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, const char *cause, GError **error)
{
    return fail(error, "cannot write %s: %s; choose a file in a directory that you can write to",
                path, cause);
}

static bool is_written_in_place(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (!S_ISREG(status.st_mode) || g_str_has_prefix(path, "/dev/std") ||
            g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/"));
}

static char *follow_links(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

bool file_check_writable(const char *path, GError **error)
{
    if (!*path)
        return fail(error, "the output file's name is empty; give it one");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return cannot_write(path, g_strerror(EISDIR), error);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return cannot_write(path, g_strerror(errno), error);
    if (is_written_in_place(path))
        return true;

    g_autofree char *target = follow_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
    int fd = g_mkstemp(trial);
    if (fd < 0)
        return cannot_write(path, g_strerror(errno), error);
    close(fd);
    unlink(trial);
    return true;
}

static bool write_in_place(const char *path, const void *contents, size_t size, GError **error)
{
    FILE *file = fopen(path, "ae");
    if (!file)
        return cannot_write(path, g_strerror(errno), error);
    bool written = fwrite(contents, 1, size, file) == size;
    if (fclose(file) != 0 || !written)
        return cannot_write(path, g_strerror(errno), error);
    return true;
}

bool file_replace(const char *path, const void *contents, size_t size, GError **error)
{
    if (is_written_in_place(path))
        return write_in_place(path, contents, size, error);

    g_autofree char *target = follow_links(path);
    struct stat status;
    int mode = stat(target, &status) == 0 ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE;
    g_autoptr(GError) cause = NULL;
    if (!g_file_set_contents_full(
            target, contents, (gssize)size,
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode, &cause))
        return cannot_write(path, cause->message, error);
    return true;
}
