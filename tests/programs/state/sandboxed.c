// The program's own seccomp filter kills for calls that it never makes, and still holds at its end.
// build: -static
// status: 159
// check: -f kernel => calls=4 instructions=128
// check: => function:kernel=128
#include "../seccomp.h"

static void *work(void *unused)
{
    kernel(10);
    return unused;
}

int main(void)
{
    filter_call(SYS_memfd_create, SECCOMP_RET_KILL_PROCESS);
    filter_call(SYS_mremap, SECCOMP_RET_KILL_PROCESS);
    run_threads(2, work);
    pid_t child = fork();
    work(NULL);
    if (child == 0)
        _exit(0);
    REQUIRE(reap(child) == 0);
    return memfd_create("forbidden", 0);
}
