#include "own_mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void own_mapping_remove(struct injection *injection, struct address_range addresses)
{
    injection_syscall(injection, SYS_munmap,
                      (uint64_t[6]){addresses.start, addresses.end - addresses.start});
}

/* Takes and returns the result of an mmap. */
static int64_t advise(struct injection *injection, int64_t mapped, size_t size, int advice)
{
    if (mapped < 0)
        return mapped;
    program_address start = (program_address)mapped;
    int64_t result = injection_syscall(injection, SYS_madvise, (uint64_t[6]){start, size, advice});
    if (result >= 0)
        return mapped;
    own_mapping_remove(injection, (struct address_range){start, start + size});
    return result;
}

static int64_t map(struct injection *injection, program_address address, size_t size,
                   int protection, int flags, int64_t fd)
{
    int64_t mapped =
        injection_syscall(injection, SYS_mmap, (uint64_t[6]){address, size, protection, flags, fd});
    return advise(injection, mapped, size, MADV_DONTFORK);
}

int64_t own_mapping_add(struct injection *injection, program_address address, size_t size,
                        int protection)
{
    return map(injection, address, size, protection,
               MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0), -1);
}

/* Closes their descriptor. */
static int64_t map_file(struct injection *injection, program_address hint, size_t size,
                        int protection, int64_t theirs)
{
    int64_t mapped = map(injection, hint, size, protection, MAP_SHARED, theirs);
    injection_syscall(injection, SYS_close, (uint64_t[6]){theirs});
    return advise(injection, mapped, size, MADV_DONTDUMP);
}

bool own_mapping_is_reachable(pid_t tid, int file)
{
    g_autofree char *link = thread_descriptor_link(getpid(), file);
    g_autofree char *theirs = g_strdup_printf("/proc/%d/root%s", tid, link);
    struct stat seen, own;
    return stat(theirs, &seen) == 0 && fstat(file, &own) == 0 && seen.st_dev == own.st_dev &&
           seen.st_ino == own.st_ino;
}

enum { CALLS_PER_MAPPING = 3 };

static void add_calls(GArray *calls, const struct own_mapping *mapping, int protection,
                      int64_t theirs)
{
    program_address start = mapping->addresses.start;
    size_t size = mapping->addresses.end - start;
    const struct injected_call each[CALLS_PER_MAPPING] = {
        {SYS_mmap,
         {start, size, protection, MAP_SHARED | MAP_FIXED_NOREPLACE, theirs, mapping->offset},
         start},
        {SYS_madvise, .arguments = {start, size, MADV_DONTFORK}},
        {SYS_madvise, .arguments = {start, size, MADV_DONTDUMP}},
    };
    g_array_append_vals(calls, each, CALLS_PER_MAPPING);
}

bool own_mappings_share_again(struct injection *injection, const struct own_mapping *mappings,
                              size_t count, int protection, int file, struct injection_room room)
{
    g_autofree char *link = thread_descriptor_link(getpid(), file);
    if (injection->lost ||
        !memory_write(injection->memory, injection->scratch, link, strlen(link) + 1))
        return false;
    int64_t theirs = injection_syscall(
        injection, SYS_openat, (uint64_t[6]){AT_FDCWD, injection->scratch, O_RDWR | O_CLOEXEC});
    if (theirs < 0)
        return false;

    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct injected_call));
    for (size_t i = 0; i < count; i++)
        add_calls(list, &mappings[i], protection, theirs);
    g_array_append_vals(list, (&(struct injected_call){SYS_close, .arguments = {theirs}}), 1);

    /* The first call maps the room for the others. */
    const struct injected_call *calls = &g_array_index(list, struct injected_call, 0);
    size_t done =
        injection_syscall(injection, SYS_mmap, calls->arguments) == (int64_t)calls->result;
    if (done)
        done += injection_syscalls(injection, calls + 1, list->len - 1, room);
    if (done == list->len)
        return true;
    for (size_t i = 0; i < count && i * CALLS_PER_MAPPING < done; i++)
        own_mapping_remove(injection, mappings[i].addresses);
    injection_syscall(injection, SYS_close, (uint64_t[6]){theirs});
    return false;
}

int64_t own_mapping_share(struct injection *injection, program_address hint, size_t size,
                          int protection, int *file)
{
    static const char name[] = "optally";
    if (injection->lost)
        return -ESRCH;
    memory_write(injection->memory, injection->scratch, name, sizeof name);
    int64_t theirs = injection_syscall(injection, SYS_memfd_create,
                                       (uint64_t[6]){injection->scratch, MFD_CLOEXEC});
    if (theirs < 0)
        return theirs;
    g_autofree char *path = thread_descriptor_link(injection->tracee->tid, (int)theirs);
    int ours = open(path, O_RDWR | O_CLOEXEC);
    int64_t mapped = ours < 0 ? -errno : map_file(injection, hint, size, protection, theirs);
    if (ours < 0)
        injection_syscall(injection, SYS_close, (uint64_t[6]){theirs});
    if (mapped >= 0)
        *file = ours;
    else if (ours >= 0)
        close(ours);
    return mapped;
}
