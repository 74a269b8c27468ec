// Children made by clone: with the parent's memory but a process of their own, and with no SIGCHLD.
// build: -static
// check: -f kernel => calls=8 instructions=2416
// check: => function:kernel=2416
// check: --no-children -f kernel => calls=4 instructions=1208
// check: --no-children => function:kernel=1208
#include "../kernel.h"
#include <sched.h>

static volatile long result;

static int child(UNUSED void *argument)
{
    result = kernel(100);
    return 3;
}

int main(void)
{
    static char stack[1 << 16];
    const int flags[] = {CLONE_VM | SIGCHLD, CLONE_VM | CLONE_VFORK, CLONE_FILES | SIGCHLD, 0};
    for (int i = 0; i < 4; i++) {
        result = 0;
        pid_t pid = clone(child, stack + sizeof stack, flags[i], NULL);
        kernel(100);
        REQUIRE(reap(pid) == 3 && result == (flags[i] & CLONE_VM ? 5050 : 0));
    }
}
