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

/* Unlike realpath, also to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    enum { MOST_LINKS = 40 }; /* as in the kernel */
    char *at = g_strdup(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *target = g_file_read_link(at, NULL);
        if (!target)
            break;
        g_autofree char *link = at;
        g_autofree char *folder = g_path_get_dirname(link);
        at = g_build_filename(g_path_is_absolute(target) ? "/" : folder, target, NULL);
    }
    return at;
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

    struct file_stream trial;
    if (!file_stream_open(&trial, path, error))
        return false;
    file_stream_close(&trial);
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
    /* A network file system reports a full disk only when a descriptor is closed. */
    if (close(dup(file->fd)) != 0 || rename(file->temporary, target) != 0)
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

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        ssize_t written = write(fd, bytes, (size_t)(end - bytes));
        if (written >= 0)
            bytes += written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_replace(const char *path, const void *contents, size_t size, GError **error)
{
    struct file_stream file;
    if (!file_stream_open(&file, path, error))
        return false;
    /* Only where a crash could lose the old contents is the disk worth waiting for. */
    bool replaces = file.temporary && access(path, F_OK) == 0;
    bool written = write_all(file.fd, contents, size) && (!replaces || fsync(file.fd) == 0)
                       ? file_stream_commit(&file, path, error)
                       : cannot_write(path, g_strerror(errno), error);
    file_stream_close(&file);
    return written;
}
