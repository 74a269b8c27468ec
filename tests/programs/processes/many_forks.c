// Four threads fork 25 times each, and every child forks again.
// check: -f kernel => calls=300 instructions=1500
// check fast: => function:kernel=1500
// check: --no-children -f kernel => calls=100 instructions=500
// check fast: --no-children => function:kernel=500
#include "../kernel.h"

static void *work(void *unused)
{
    for (int i = 0; i < 25; i++) {
        pid_t child = fork();
        if (child == 0) {
            pid_t grandchild = fork();
            kernel(1);
            _exit(grandchild ? reap(grandchild) + 1 : 1);
        }
        kernel(1);
        REQUIRE(reap(child) == 2);
    }
    return unused;
}

int main(void)
{
    run_threads(4, work);
}
