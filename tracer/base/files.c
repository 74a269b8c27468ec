#include "tracer/files.h"

#include <errno.h>
#include <fcntl.h>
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

/* Standard output is not opened again, which would give it a second position to write at. */
static int open_in_place(const char *path)
{
    struct stat wanted;
    struct stat standard;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &wanted) == 0 && fstat(fd, &standard) == 0 &&
            wanted.st_dev == standard.st_dev && wanted.st_ino == standard.st_ino &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static bool write_in_place(const char *path, const void *contents, size_t size, GError **error)
{
    int fd = open_in_place(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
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

bool file_stream_open(struct file_stream *file, const char *path, GError **error)
{
    *file = (struct file_stream){0};
    if (is_written_in_place(path)) {
        file->fd = open_in_place(path);
        return file->fd >= 0 || cannot_write(path, g_strerror(errno), error);
    }
    g_autofree char *target = follow_links(path);
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    file->fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    if (file->fd < 0)
        return cannot_write(path, g_strerror(errno), error);
    file->temporary = g_steal_pointer(&temporary);
    return true;
}

bool file_stream_commit(struct file_stream *file, const char *path, GError **error)
{
    if (!file->temporary)
        return true;
    g_autofree char *target = follow_links(path);
    struct stat status;
    if (stat(target, &status) == 0)
        fchmod(file->fd, status.st_mode & ACCESSPERMS);
    if (rename(file->temporary, target) != 0)
        return cannot_write(path, g_strerror(errno), error);
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

void file_stream_close(struct file_stream *file)
{
    close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
}
