// A forked child inherits an open region, which is no new call, and closes it by itself; a new
// thread does not inherit it. Parent and child each run 32 inside; the thread runs 62.
// check: -f region => calls=1 function:kernel=64
// check: -f region --all-threads => calls=1 function:kernel=126
// check: -f region --no-children => calls=1 function:kernel=32
// check: -f region --calls 1 => calls=1 function:kernel=64
#include "../kernel.h"

static void *work(void *unused)
{
    kernel(20);
    return unused;
}

OPAQUE pid_t region(void)
{
    run_threads(1, work);
    pid_t pid = fork();
    kernel(10);
    return pid;
}

int main(void)
{
    pid_t pid = region();
    kernel(1000);
    return pid ? reap(pid) : 0;
}
