// Threads with every signal blocked, a child process, and an exec while records are unread.
// time: -f kernel => calls=41100 per_call=32 untimed=0
// time: -f kernel --skip 10000 --calls 20001 => calls=20001 per_call=32
// time: -f kernel --no-children => calls=40100
#include "../kernel.h"

static void call(int times)
{
    for (int i = 0; i < times; i++)
        REQUIRE(kernel(10) == 55);
}

static void *work(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    call(2000);
    REQUIRE(is_blocked(SIGTRAP) && is_blocked(SIGILL));
    return unused;
}

int main(int argc, char **argv)
{
    call(50);
    if (argc > 1)
        return 0;
    pthread_t threads[20];
    for (int i = 0; i < 20; i++)
        threads[i] = start_thread(work, NULL);
    for (int i = 0; i < 20; i++)
        pthread_join(threads[i], NULL);
    pid_t child = fork();
    if (child == 0) {
        call(1000);
        _exit(0);
    }
    REQUIRE(reap(child) == 0);
    execl(argv[0], argv[0], "again", NULL);
    return 1;
}
