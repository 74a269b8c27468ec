#include "syscall_outputs.h"
#include "syscalls.h"

#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* A known call writes at most a page where each argument points, but for one array. */
struct known_call {
    bool is_known;
    uint8_t array, length; /* the places of these arguments */
    uint8_t element_bytes; /* 0 if there is no array */
};

#define SMALL(name) [SYS_##name] = {.is_known = true}
#define ARRAY(name, array, length, element) [SYS_##name] = {true, array, length, sizeof(element)}

/* Those that the runtimes of generated code often make. */
/* clang-format off */
static const struct known_call known_calls[] = {
    ARRAY(read, 1, 2, char), ARRAY(pread64, 1, 2, char), ARRAY(recvfrom, 1, 2, char),
    ARRAY(getdents64, 1, 2, char), ARRAY(readlink, 1, 2, char), ARRAY(readlinkat, 2, 3, char),
    ARRAY(getcwd, 0, 1, char), ARRAY(getrandom, 0, 1, char), ARRAY(sched_getaffinity, 2, 1, char),
    ARRAY(epoll_wait, 1, 2, struct epoll_event), ARRAY(epoll_pwait, 1, 2, struct epoll_event),
    ARRAY(poll, 0, 1, struct pollfd), ARRAY(ppoll, 0, 1, struct pollfd),
    /* It has the arguments of a poll, a sleep or a futex. */
    ARRAY(restart_syscall, 0, 1, struct pollfd),
    /* MADV_POPULATE_WRITE faults as a write does. */
    ARRAY(madvise, 0, 1, char),

    SMALL(open), SMALL(openat), SMALL(close), SMALL(lseek), SMALL(write), SMALL(writev),
    SMALL(pwrite64), SMALL(sendfile), SMALL(fsync), SMALL(fdatasync), SMALL(ftruncate),
    SMALL(fcntl), SMALL(ioctl), SMALL(dup), SMALL(dup2), SMALL(dup3), SMALL(pipe), SMALL(pipe2),
    SMALL(eventfd2), SMALL(epoll_ctl), SMALL(stat), SMALL(fstat), SMALL(lstat), SMALL(newfstatat),
    SMALL(statx), SMALL(statfs), SMALL(fstatfs), SMALL(access), SMALL(mkdir), SMALL(rmdir),
    SMALL(rename), SMALL(unlink), SMALL(unlinkat),

    SMALL(socket), SMALL(connect), SMALL(accept), SMALL(accept4), SMALL(shutdown), SMALL(sendto),
    SMALL(sendmsg), SMALL(setsockopt), SMALL(getsockname), SMALL(getpeername),

    SMALL(mmap), SMALL(mprotect), SMALL(pkey_mprotect), SMALL(munmap), SMALL(mremap), SMALL(brk),

    SMALL(clone), SMALL(wait4), SMALL(futex), SMALL(set_robust_list), SMALL(prctl),
    SMALL(exit), SMALL(sched_yield), SMALL(membarrier), SMALL(nanosleep), SMALL(clock_nanosleep),
    SMALL(rt_sigaction), SMALL(rt_sigprocmask), SMALL(rt_sigreturn), SMALL(sigaltstack),
    SMALL(tgkill), SMALL(kill),

    SMALL(getpid), SMALL(gettid), SMALL(getuid), SMALL(geteuid), SMALL(getgid), SMALL(getegid),
    SMALL(getcpu), SMALL(getrusage), SMALL(times), SMALL(clock_gettime), SMALL(clock_getres),
    SMALL(prlimit64), SMALL(sysinfo), SMALL(uname),
};
/* clang-format on */

static struct address_range array_at(program_address start, uint64_t length, size_t element_bytes)
{
    uint64_t room = PROGRAM_ADDRESS_MAX - start;
    return range_at(start, length < room / element_bytes ? length * element_bytes : room);
}

/* Turns a clone3 into a clone that has the same pointers. False if the table is wrong for it. */
static bool fits_table(const struct space *space, struct system_call *call)
{
    struct clone_args clone;
    switch (call->number) {
    case SYS_ioctl: /* of terminals, and of any descriptor */
        return _IOC_TYPE(call->arguments[1]) == _IOC_TYPE(FIONREAD);
    case SYS_clone3:
        if (!syscalls_read_clone(space, call, &clone))
            return false;
        *call = (struct system_call){
            SYS_clone, .arguments = {clone.flags, clone.pidfd, clone.parent_tid, clone.child_tid}};
        G_GNUC_FALLTHROUGH;
    case SYS_clone: /* unless its child may run unseen in the same memory */
        return !(call->arguments[0] & (CLONE_VFORK | CLONE_UNTRACED));
    default:
        return (size_t)call->number < G_N_ELEMENTS(known_calls) &&
               known_calls[call->number].is_known;
    }
}

struct syscall_outputs syscall_outputs_of(const struct space *space, const struct system_call *call)
{
    struct system_call plain = *call;
    if (!fits_table(space, &plain))
        return (struct syscall_outputs){{EVERYWHERE}};
    struct syscall_outputs outputs;
    for (size_t i = 0; i < G_N_ELEMENTS(outputs.ranges); i++)
        outputs.ranges[i] = array_at(plain.arguments[i], 1, PAGE_BYTES);
    struct known_call known = known_calls[plain.number];
    if (known.element_bytes)
        outputs.ranges[known.array] = array_at(plain.arguments[known.array],
                                               plain.arguments[known.length], known.element_bytes);
    return outputs;
}

const long syscall_lending_calls[LENDING_CALLS] = {SYS_sigaltstack, SYS_io_setup,
                                                   SYS_io_uring_setup};

struct address_range syscall_lent_memory(const struct space *space, const struct system_call *call)
{
    stack_t stack = {0};
    if (call->number == SYS_io_setup || call->number == SYS_io_uring_setup)
        return EVERYWHERE;
    if (call->number == SYS_sigaltstack && call->arguments[0])
        memory_read(space->memory, call->arguments[0], &stack, sizeof stack);
    return array_at(GPOINTER_TO_SIZE(stack.ss_sp), stack.ss_flags & SS_DISABLE ? 0 : stack.ss_size,
                    1);
}
