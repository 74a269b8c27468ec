// Calls that a handler interrupts fail with EINTR, SA_RESTART or not, and count once each.
// build: -static
// check: => function:raw_call=42
// check: -f raw_call => calls=6 function:raw_call=42
#include "../raw_call.h"
#include <sys/epoll.h>

static void tick(SIGNAL_PARAMETERS)
{
}

int main(void)
{
    struct timespec minute = {60, 0}, left = {0, 0};
    struct epoll_event event;
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    handle(SIGALRM, tick, SA_RESTART);
    tick_every(20000);
    REQUIRE(raw_call(SYS_nanosleep, (long)&minute, (long)&left, 0, 0) == -EINTR);
    REQUIRE(left.tv_sec > 50);
    REQUIRE(raw_call(SYS_pause, 0, 0, 0, 0) == -EINTR);
    REQUIRE(raw_call(SYS_poll, 0, 0, 60000, 0) == -EINTR);
    REQUIRE(raw_call(SYS_epoll_wait, epoll_create1(0), (long)&event, 1, -1) == -EINTR);

    handle(SIGALRM, tick, 0);
    REQUIRE(raw_call(SYS_read, ends[0], (long)&event, 1, 0) == -EINTR);

    sigset_t none;
    sigemptyset(&none);
    change_mask(SIG_BLOCK, SIGALRM);
    change_mask(SIG_BLOCK, SIGTRAP);
    REQUIRE(raw_call(SYS_rt_sigsuspend, (long)&none, 8, 0, 0) == -EINTR);
    REQUIRE(is_blocked(SIGALRM) && is_blocked(SIGTRAP));
}
