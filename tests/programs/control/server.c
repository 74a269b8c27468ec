// usage: server busy | blocked | threads
// Something to attach to. It prints "ready", checks itself until its input ends, and prints "ok".
#include "../kernel.h"
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static atomic_int ending, traps;

static void count_trap(SIGNAL_PARAMETERS)
{
    traps++;
}

static void *one_call(void *unused)
{
    REQUIRE(kernel(10) == 55);
    return unused;
}

static void *compute(void *unused)
{
    while (!ending) {
        for (int i = 0; i < 20; i++)
            one_call(NULL);
        REQUIRE(usleep(100) == 0);
    }
    return unused;
}

static void *start_threads(void *unused)
{
    while (!ending) {
        run_threads(2, one_call);
        REQUIRE(usleep(1000) == 0);
    }
    return unused;
}

static void *wait_in_epoll(void *unused)
{
    struct epoll_event event = {.events = EPOLLIN};
    int poller = epoll_create1(0);
    REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    REQUIRE(epoll_wait(poller, &event, 1, -1) == 1);
    return unused;
}

static void *wait_in_poll(void *unused)
{
    change_mask(SIG_BLOCK, SIGTRAP);
    REQUIRE(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000000) == 1);
    REQUIRE(is_blocked(SIGTRAP));
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // for Yama's ptrace_scope of 1
    handle(SIGTRAP, count_trap, 0);
    int blocked = strcmp(argv[1], "blocked") == 0, churning = strcmp(argv[1], "threads") == 0;
    pthread_t first = start_thread(blocked ? wait_in_epoll : compute, NULL);
    pthread_t second = start_thread(churning ? start_threads : wait_in_poll, NULL);
    puts("ready");
    fflush(stdout);

    char byte;
    REQUIRE(read(STDIN_FILENO, &byte, 1) == 0);
    ending = 1;
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    one_call(NULL);
    raise(SIGTRAP);
    REQUIRE(traps == 1);
    puts("ok");
}
