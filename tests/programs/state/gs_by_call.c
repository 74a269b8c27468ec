// gs starts at zero, and once set by arch_prctl is seen by loads, calls, handlers, threads and
// children.
// build: -static
// check: => function:kernel=128 function:through_gs=8
// check: -f kernel => calls=4 instructions=128
#include "../kernel.h"
#include <asm/prctl.h>

long through_gs(void);
ASSEMBLY_FUNCTION(through_gs, "mov %gs:0, %rdi; jmp *%gs:8");

static const long table[] = {10, (long)kernel};

static long gs_base(void)
{
    long base = -1;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
    return base;
}

static void *use_gs(void *unused)
{
    REQUIRE(gs_base() == (long)table && through_gs() == 55);
    return unused;
}

static void handler(SIGNAL_PARAMETERS)
{
    use_gs(NULL);
}

int main(void)
{
    REQUIRE(gs_base() == 0);
    syscall(SYS_arch_prctl, ARCH_SET_GS, table);
    use_gs(NULL);
    handle(SIGUSR1, handler, 0);
    raise(SIGUSR1);
    run_threads(1, use_gs);
    pid_t pid = fork();
    if (pid == 0)
        _exit(use_gs(NULL) != NULL);
    return reap(pid);
}
