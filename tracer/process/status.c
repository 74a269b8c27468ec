/* What /proc tells about processes and threads. */
#include "options.h"
#include "tracer/process.h"

#include <elf.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *read_proc(pid_t pid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *contents = NULL;
    return g_file_get_contents(path, &contents, size, NULL) ? contents : NULL;
}

static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static uint64_t number(const char *text, const char *label, unsigned base)
{
    return g_ascii_strtoull(field(text, label), NULL, base);
}

bool thread_status_read(pid_t tid, struct thread_status *status)
{
    g_autofree char *text = read_proc(tid, "status", NULL);
    if (!text)
        return false;
    *status = (struct thread_status){
        .process = (pid_t)number(text, "\nTgid:\t", 10),
        .tracer = (pid_t)number(text, "\nTracerPid:\t", 10),
        .user = (uid_t)number(field(text, "\nUid:\t"), "\t", 10),
        .capabilities = number(text, "\nCapPrm:\t", 16),
        .state = *field(text, "\nState:\t"),
        .sandboxes = (unsigned)MAX(number(text, "\nSeccomp_filters:\t", 10),
                                   number(text, "\nSeccomp:\t", 10) != 0),
        .is_strict = number(text, "\nSeccomp:\t", 10) == SECCOMP_MODE_STRICT,
        .has_shadow_stack = g_str_has_prefix(field(text, "\nx86_Thread_features:\t"), "shstk"),
        .pending = number(text, "\nSigPnd:\t", 16) | number(text, "\nShdPnd:\t", 16),
        .ignored = number(text, "\nSigIgn:\t", 16),
        .caught = number(text, "\nSigCgt:\t", 16),
    };
    return true;
}

/* For what does not change while optally runs. */
static const struct thread_status *own_status(void)
{
    static struct thread_status own;
    if (!own.process)
        thread_status_read(getpid(), &own);
    return &own;
}

bool thread_status_has_own_rights(const struct thread_status *status)
{
    return status->user == own_status()->user && status->capabilities == own_status()->capabilities;
}

int64_t thread_run_delay(pid_t tid)
{
    g_autofree char *text = read_proc(tid, "schedstat", NULL);
    return text ? (int64_t)(number(text, " ", 10) / 1000) : 0;
}

int64_t thread_cpu_time(pid_t tid)
{
    g_autofree char *text = read_proc(tid, "schedstat", NULL);
    return text ? (int64_t)(number(text, "", 10) / 1000) : 0;
}

char *thread_name(pid_t tid)
{
    char *name = read_proc(tid, "comm", NULL);
    return name ? g_strchomp(name) : g_strdup("");
}

int process_copy_descriptor(pid_t pid, int fd)
{
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    if (handle < 0)
        return -1;
    int ours = (int)syscall(SYS_pidfd_getfd, handle, fd, 0);
    close(handle);
    return ours;
}

bool process_has_memory_open(pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) links = g_dir_open(folder, 0, NULL);
    for (const char *name; links && (name = g_dir_read_name(links));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target && g_str_has_suffix(target, "/mem"))
            return true;
    }
    return !links;
}

char thread_resting_state(pid_t tid)
{
    /* A thread takes the state 'S' before it checks whether it need sleep. This file is only read
     * once the thread is off the run queue. */
    g_autofree char *call = read_proc(tid, "syscall", NULL);
    if (call && g_str_has_prefix(call, "running"))
        return 'R';
    g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
    g_autofree char *text = read_proc(tid, name, NULL);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    return (char)(name_end ? name_end[2] : 'X');
}

unsigned thread_status_own_sandboxes(const struct thread_status *status)
{
    return status->sandboxes - MIN(status->sandboxes, own_status()->sandboxes);
}

bool process_check_proc(GError **error)
{
    g_autofree char *text = NULL;
    /* NSpid has our id in each namespace from that of /proc inwards. */
    const char *ids = g_file_get_contents("/proc/self/status", &text, NULL, NULL)
                          ? field(text, "\nNSpid:\t")
                          : NULL;
    if (ids && ids[strcspn(ids, "\t\n")] != '\t' &&
        (pid_t)number(text, "\nTgid:\t", 10) == getpid())
        return true;
    return fail(error, "/proc is not mounted, or belongs to another PID namespace; mount this "
                       "namespace's own, as `unshare --mount-proc` does");
}

char **process_arguments(pid_t pid)
{
    size_t size = 0;
    g_autofree char *words = read_proc(pid, "cmdline", &size);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    /* A server that has rewritten its title leaves padding behind it. */
    while (words && size > 0 && words[size - 1] == '\0')
        size--;
    for (size_t at = 0; words && at < size; at += strlen(words + at) + 1)
        g_strv_builder_add(arguments, words + at);
    return g_strv_builder_end(arguments);
}

char *process_command(pid_t pid)
{
    char *command = read_proc(pid, "cmdline", NULL);
    if (command && *command)
        return command;
    g_free(command);
    command = read_proc(pid, "comm", NULL);
    return command ? g_strchomp(command) : g_strdup("?");
}

char *thread_descriptor_link(pid_t tid, int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", tid, fd);
}

uint64_t process_auxiliary_value(pid_t pid, uint64_t type)
{
    size_t size = 0;
    g_autofree Elf64_auxv_t *entries = (Elf64_auxv_t *)read_proc(pid, "auxv", &size);
    for (size_t i = 0; entries && i < size / sizeof *entries; i++)
        if (entries[i].a_type == type)
            return entries[i].a_un.a_val;
    return 0;
}

bool process_lost_privileges(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    struct stat file;
    return geteuid() != 0 && stat(path, &file) == 0 &&
           (((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
            ((file.st_mode & S_ISGID) && file.st_gid != getegid()));
}

int ptrace_scope(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL))
        return 0;
    return (int)g_ascii_strtoll(text, NULL, 10);
}
