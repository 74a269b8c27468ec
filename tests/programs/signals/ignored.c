// An ignored signal wakes a traced thread, but never an untraced one: each call must run its
// course.
// build: -static
// check: => function:raw_call=35
// check: -f raw_call => calls=5 instructions=35
// check: -f kernel => calls=1
#include "../raw_call.h"
#include <sys/epoll.h>

enum { WAIT_MS = 100 };

static void child_ends_soon(void)
{
    if (fork() == 0) {
        usleep(WAIT_MS * 300);
        _exit(0);
    }
}

int main(void)
{
    struct timespec wait = {0, WAIT_MS * 1000000L};
    struct epoll_event event;
    sigset_t unsent;
    sigemptyset(&unsent);
    sigaddset(&unsent, SIGUSR1);
    int poller = epoll_create1(0);

    child_ends_soon();
    REQUIRE(raw_call(SYS_epoll_wait, poller, (long)&event, 1, WAIT_MS) == 0);
    child_ends_soon();
    REQUIRE(raw_call(SYS_nanosleep, (long)&wait, 0, 0, 0) == 0);
    child_ends_soon();
    REQUIRE(raw_call(SYS_rt_sigtimedwait, (long)&unsent, 0, (long)&wait, 8) == -EAGAIN);

    // A call that began again with its whole timeout at every signal would never end.
    signal(SIGALRM, SIG_IGN);
    timer_t timer;
    struct itimerspec often = {{0, 20000000}, {0, 20000000}};
    REQUIRE(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &often, NULL) == 0);
    REQUIRE(raw_call(SYS_poll, 0, 0, WAIT_MS, 0) == 0);
    if (fork() == 0) {
        for (pid_t parent = getppid(); getppid() == parent; usleep(20000))
            kill(parent, SIGWINCH);
        _exit(0);
    }
    REQUIRE(raw_call(SYS_epoll_wait, poller, (long)&event, 1, WAIT_MS) == 0);
    kernel(1);
}
