// Real-time signals sent to a busy thread all arrive, in order and with their values.
// build: -static
// check: -f kernel => calls=200 instructions=1000
// check: => function:kernel=1000
#include "../kernel.h"

enum { SIGNALS = 200 };
static volatile sig_atomic_t received;

static void receive(SIGNAL_PARAMETERS)
{
    REQUIRE(info->si_code == SI_QUEUE && info->si_value.sival_int == received);
    kernel(1);
    received++;
}

static OPAQUE int unfinished(void)
{
    return received < SIGNALS;
}

static void *keep_busy(void *unused)
{
    while (unfinished())
        syscall(SYS_sched_yield);
    return unused;
}

int main(void)
{
    handle(SIGRTMIN, receive, 0);
    pthread_t thread = start_thread(keep_busy, NULL);
    for (int i = 0; i < SIGNALS; i++) {
        REQUIRE(pthread_sigqueue(thread, SIGRTMIN, (union sigval){.sival_int = i}) == 0);
        if (i % 4 == 0)
            usleep(100);
    }
    pthread_join(thread, NULL);
}
