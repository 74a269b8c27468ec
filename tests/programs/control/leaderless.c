// Something awkward to attach to: it is in a sandbox, and its first thread has ended. It prints
// "ready", calls `kernel` and an IFUNC until its input ends, and prints "ok".
#include "../seccomp.h"
#include <poll.h>

static pthread_t first;

static void *work(void *unused)
{
    size_t (*volatile measure)(const char *) = strlen;
    pthread_join(first, NULL);
    puts("ready");
    fflush(stdout);
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1) == 0)
        REQUIRE(kernel(10) == 55 && measure("four") == 4);
    puts("ok");
    return unused;
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    kill_at_unknown_calls();
    first = pthread_self();
    start_thread(work, NULL);
    pthread_exit(NULL);
}
