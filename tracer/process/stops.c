/* Turns wait statuses into stops. */
#include "tracer/process.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSCALL_TRAP = SIGTRAP | 0x80, SIGNALLED_STATUS = 128 };

static pid_t event_message(pid_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
    return (pid_t)message;
}

static struct stop classify(pid_t tid, int status)
{
    if (WIFEXITED(status))
        return (struct stop){tid, STOP_GONE, .exit_status = WEXITSTATUS(status)};
    if (WIFSIGNALED(status))
        return (struct stop){tid, STOP_GONE, .signal = WTERMSIG(status),
                             .exit_status = SIGNALLED_STATUS + WTERMSIG(status)};
    int signal = WSTOPSIG(status);
    switch (status >> 16) {
    case PTRACE_EVENT_EXIT:
        return (struct stop){tid, .kind = STOP_EXITING};
    case PTRACE_EVENT_STOP:
        return (struct stop){tid, .kind = signal == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP};
    case PTRACE_EVENT_CLONE:
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
        return (struct stop){tid, STOP_CLONE, .other = event_message(tid)};
    case PTRACE_EVENT_EXEC: {
        /* A second thread that execs takes over the leader's id. Report it under the old one. */
        pid_t former = event_message(tid);
        return (struct stop){former ? former : tid, STOP_EXEC, .other = tid};
    }
    default:
        if (signal == SYSCALL_TRAP)
            return (struct stop){tid, .kind = STOP_SYSCALL};
        return (struct stop){tid, STOP_SIGNAL, .signal = signal};
    }
}

static pid_t wait_serving(const struct stop_queue *queue, int *status)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pid_t tid = 0;
    while ((tid = waitpid(-1, status, __WALL | WNOHANG)) == 0) {
        queue->serve(queue->context);
        sigwaitinfo(&child, NULL);
    }
    return tid;
}

/* How long a stop may go unnoticed, in microseconds. A sweep takes about an eighth of it. */
static int64_t patience(const struct stop_queue *queue)
{
    enum { MANY_TRACEES = 128, TRACEES_PER_MICROSECOND = 3 };
    return queue->tracees < MANY_TRACEES ? 0 : queue->tracees / TRACEES_PER_MICROSECOND;
}

void stop_queue_expect(struct stop_queue *queue, pid_t tid)
{
    if (patience(queue) && g_queue_peek_tail(&queue->expected) != GINT_TO_POINTER(tid))
        g_queue_push_tail(&queue->expected, GINT_TO_POINTER(tid));
}

void stop_queue_expect_any(struct stop_queue *queue)
{
    queue->sweep_due = 0;
}

/* A thread that is resumed often stops again at once. */
static bool note_status(struct stop_queue *queue, pid_t tid, int status, struct stop *stop)
{
    if (tid <= 0)
        return false;
    *stop = classify(tid, status);
    if (stop->kind != STOP_GONE)
        stop_queue_expect(queue, tid);
    return true;
}

static bool reap_thread(struct stop_queue *queue, pid_t wanted, struct stop *stop)
{
    int status = 0;
    pid_t tid = waitpid(wanted, &status, __WALL | WNOHANG);
    return note_status(queue, tid, status, stop);
}

static bool reap(struct stop_queue *queue, bool block, struct stop *stop)
{
    int status = 0;
    pid_t tid = block && queue->serve
                    ? wait_serving(queue, &status)
                    : TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL | (block ? 0 : WNOHANG)));
    return note_status(queue, tid, status, stop);
}

static void append(struct stop_queue *queue, const struct stop *stop)
{
    g_queue_push_tail(&queue->stops, g_memdup2(stop, sizeof *stop));
}

static bool take(struct stop_queue *queue, GList *link, struct stop *stop)
{
    *stop = *(struct stop *)link->data;
    g_free(link->data);
    g_queue_delete_link(&queue->stops, link);
    return true;
}

/* With `forgets`, only the latest few of those that have not stopped are still expected. */
static void gather_expected(struct stop_queue *queue, bool forgets)
{
    enum { FEW = 8 };
    for (guint left = queue->expected.length; left > 0; left--) {
        pid_t tid = GPOINTER_TO_INT(g_queue_pop_head(&queue->expected));
        struct stop stop;
        if (reap_thread(queue, tid, &stop))
            append(queue, &stop);
        else if (!forgets || left <= FEW)
            stop_queue_expect(queue, tid);
    }
}

/* waitpid always prefers the same threads, so this takes all that are ready now. */
static void gather(struct stop_queue *queue)
{
    bool sweeps = !patience(queue) || g_get_monotonic_time() >= queue->sweep_due;
    gather_expected(queue, sweeps);
    queue->owes_sweep = !sweeps;
    if (!sweeps)
        return;
    for (struct stop stop; reap(queue, false, &stop);)
        append(queue, &stop);
    queue->sweep_due = g_get_monotonic_time() + patience(queue);
}

bool stop_queue_next(struct stop_queue *queue, bool block, struct stop *stop)
{
    if (!queue->stops.head)
        gather(queue);
    if (queue->stops.head)
        return take(queue, queue->stops.head, stop);
    return block && reap(queue, true, stop);
}

static bool concerns(const struct stop *stop, pid_t tid)
{
    return stop->tid == tid || (stop->kind == STOP_EXEC && stop->other == tid);
}

bool stop_queue_wait_for(struct stop_queue *queue, pid_t tid, struct stop *stop)
{
    for (GList *link = queue->stops.head; link; link = link->next)
        if (concerns(link->data, tid))
            return take(queue, link, stop);
    for (int64_t end = g_get_monotonic_time() + patience(queue); g_get_monotonic_time() < end;
         sched_yield())
        if (reap_thread(queue, tid, stop))
            return true;
    while (reap(queue, true, stop)) {
        if (concerns(stop, tid))
            return true;
        append(queue, stop);
    }
    return false;
}

void stop_queue_put_back(struct stop_queue *queue, const struct stop *stop)
{
    g_queue_push_head(&queue->stops, g_memdup2(stop, sizeof *stop));
}

void stop_queue_clear(struct stop_queue *queue)
{
    g_queue_clear_full(&queue->stops, g_free);
    g_queue_clear(&queue->expected);
}
