// Processes exit, or exec, while their other threads are busy starting more threads.
// build: -static
// check: -f kernel => calls=20 instructions=640
// check fast: => function:kernel=640
#include "../kernel.h"

static void *nothing(void *unused)
{
    return unused;
}

static void *start_more(void *unused)
{
    // It fails only once the process is ending.
    for (pthread_t thread;;)
        if (pthread_create(&thread, NULL, nothing, NULL) == 0)
            pthread_join(thread, NULL);
    return unused;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 20 && argc == 1; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            start_thread(start_more, NULL);
            start_thread(start_more, NULL);
            usleep(200 * i);
            kernel(10);
            if (i % 2)
                execl(argv[0], argv[0], "again", NULL);
            _exit(0);
        }
        REQUIRE(reap(pid) == 0);
    }
}
