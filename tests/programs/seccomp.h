#include "kernel.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

static inline void filter_calls(unsigned comparison, unsigned number, unsigned action)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | comparison | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/* From now on the kernel answers this system call with a SECCOMP_RET_ action. */
static inline void filter_call(unsigned number, unsigned action)
{
    filter_calls(BPF_JEQ, number, action);
}

/* As a sandbox does that lists the calls which it allows. */
static inline void kill_at_unknown_calls(void)
{
    filter_calls(BPF_JGT, 1000, SECCOMP_RET_KILL_PROCESS);
}
