/* Takes hold of a running process. */
#include "options.h"
#include "tracer/process.h"

#include <errno.h>
#include <unistd.h>

static void explain_refusal(pid_t pid, const struct thread_status *status, GError **error)
{
    int scope = ptrace_scope();
    if (status->tracer)
        fail(error, "cannot attach to %d: process %d already traces it; end that first", pid,
             status->tracer);
    else if (status->state == 'Z')
        fail(error, "cannot attach to %d: it has already exited", pid);
    else if (scope)
        fail(error,
             "cannot attach to %d: ptrace_scope is %d; start the program under optally, or run as "
             "root",
             pid, scope);
    else
        fail(error,
             "cannot attach to %d: ptrace is not permitted; run optally as the process's user or "
             "as root, and in a container add --cap-add=SYS_PTRACE",
             pid);
}

static bool is_known(const GArray *tids, pid_t tid)
{
    for (guint i = 0; i < tids->len; i++)
        if (g_array_index(tids, pid_t, i) == tid)
            return true;
    return false;
}

/* A thread that a seized one makes is traced already, and refuses to be seized again. */
static bool seize_new_threads(pid_t pid, GArray *tids)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    guint before = tids->len;
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (!is_known(tids, tid) && ptrace(PTRACE_SEIZE, tid, 0, TRACE_OPTIONS) == 0) {
            ptrace(PTRACE_INTERRUPT, tid, 0, 0);
            g_array_append_val(tids, tid);
        }
    }
    return tids->len > before;
}

GArray *process_attach(pid_t pid, GError **error)
{
    struct thread_status status;
    if (!thread_status_read(pid, &status)) {
        fail(error, "cannot attach to %d: there is no such process; `pgrep -a NAME` finds its id",
             pid);
        return NULL;
    }
    if (status.process != pid) {
        fail(error, "cannot attach to %d: it is a thread; give its process, %d", pid,
             status.process);
        return NULL;
    }
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    while (seize_new_threads(pid, tids))
        continue;
    if (tids->len > 0)
        return tids;
    g_array_unref(tids);
    explain_refusal(pid, &status, error);
    return NULL;
}
