// A grandchild in a session of its own outlives the first program, whose status is still the one
// given.
// status: 3
// build: -static
// check: -f kernel => calls=1 instructions=32
// check: => function:kernel=32
#include "../kernel.h"

int main(void)
{
    if (fork() != 0)
        return 3;
    setsid();
    if (fork() != 0)
        return 4;
    usleep(100000);
    kernel(10);
    return 5;
}
