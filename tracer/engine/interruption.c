#include "interruption.h"
#include "syscalls.h"

#include <errno.h>
#include <sys/syscall.h>

enum timeout_kind { NO_TIMEOUT, MILLISECONDS, TIMESPEC };

/* The calls that fail with EINTR although no handler has run, from signal(7). */
static const struct interruptible {
    long number;
    enum timeout_kind timeout;
    int argument;
    int result_at_timeout;
} interruptibles[] = {
    {SYS_epoll_wait, MILLISECONDS, 3, 0},
    {SYS_epoll_pwait, MILLISECONDS, 3, 0},
    {SYS_epoll_pwait2, TIMESPEC, 3, 0},
    {SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN},
    {SYS_semtimedop, TIMESPEC, 3, -EAGAIN},
    {SYS_io_getevents, TIMESPEC, 4, 0},
    {.number = SYS_semop},
    {.number = SYS_io_uring_enter},
    /* On sockets that have a timeout. */
    {.number = SYS_read},
    {.number = SYS_readv},
    {.number = SYS_write},
    {.number = SYS_writev},
    {.number = SYS_preadv2},
    {.number = SYS_pwritev2},
    {.number = SYS_sendfile},
    {.number = SYS_splice},
    {.number = SYS_connect},
    {.number = SYS_accept},
    {.number = SYS_accept4},
    {.number = SYS_recvfrom},
    {.number = SYS_recvmsg},
    {.number = SYS_recvmmsg},
    {.number = SYS_sendto},
    {.number = SYS_sendmsg},
    {.number = SYS_sendmmsg},
};

/* In microseconds; negative if there is none. */
static double timeout_of(const struct thread *thread, const struct interruptible *kind)
{
    uint64_t value = syscalls_call_in(&thread->tracee.registers, 0).arguments[kind->argument];
    struct timespec time;
    if (kind->timeout == MILLISECONDS)
        return (int)value * 1000.0;
    if (kind->timeout == TIMESPEC && value &&
        memory_read(thread->space->memory, value, &time, sizeof time) == sizeof time)
        return (double)time.tv_sec * G_USEC_PER_SEC + (double)time.tv_nsec / 1000;
    return -1;
}

void interruption_hide(struct thread *thread, enum motion motion)
{
    struct user_regs_struct *registers = thread_registers(thread);
    /* After a delivery, EINTR is the kernel's last word. */
    if ((int64_t)registers->rax != -EINTR || motion == MOTION_DELIVERING)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(interruptibles); i++) {
        const struct interruptible *kind = &interruptibles[i];
        if (kind->number != (int)registers->orig_rax)
            continue;
        /* A restart takes its whole timeout anew, which must not go on for ever. */
        int64_t now = g_get_monotonic_time();
        int64_t *first = &thread->syscall.first_interrupted;
        double timeout = timeout_of(thread, kind);
        bool expired = *first && timeout >= 0 && (double)(now - *first) >= timeout;
        registers->rax = (uint64_t)(expired ? kind->result_at_timeout : -RESTART_UNLESS_HANDLED);
        if (expired || !*first)
            *first = expired ? 0 : now;
    }
}
