// SIGTRAP stays ignored through new code, regions, threads, fork and exec.
// build: -static
// check: -f kernel => calls=4 instructions=128
// check: => function:kernel=128
#include "../kernel.h"

static void *run_ignoring(void *unused)
{
    struct sigaction action;
    kernel(10);
    raise(SIGTRAP);
    REQUIRE(sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        signal(SIGTRAP, SIG_IGN);
    run_ignoring(NULL);
    if (argc > 1)
        return 0;
    run_threads(1, run_ignoring);
    pid_t pid = fork();
    if (pid == 0) {
        run_ignoring(NULL);
        execl(argv[0], argv[0], "again", NULL);
    }
    return reap(pid);
}
