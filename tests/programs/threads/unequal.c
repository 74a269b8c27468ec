// kernel runs 32 instructions in the first thread, 62 and 92 in two more, and 122 in a child.
#include "../kernel.h"

static void *work(void *turns)
{
    kernel((long)turns);
    return NULL;
}

int main(void)
{
    kernel(10);
    for (long turns = 20; turns <= 30; turns += 10)
        pthread_join(start_thread(work, (void *)turns), NULL);
    pid_t pid = fork();
    if (pid == 0)
        _exit(kernel(40) != 820);
    return reap(pid);
}
