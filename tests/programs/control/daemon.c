// Exits with 3 and leaves a child, which prints "ready" and its id, and "ok" when its input ends.
#include "../kernel.h"

int main(void)
{
    if (fork() != 0)
        return 3;
    setsid();
    kernel(10);
    printf("ready %d\n", getpid());
    fflush(stdout);
    char byte;
    REQUIRE(read(STDIN_FILENO, &byte, 1) == 0 && kernel(20) == 210);
    puts("ok");
}
