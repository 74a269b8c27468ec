// Threads that really run side by side through the same code lose no count.
// check fast: => function:kernel=256000000
// check fast: -f kernel => calls=8000000 instructions=256000000
// check fast: -f kernel --skip 3000000 --calls 2000000 => calls=2000000 instructions=64000000
#include "../kernel.h"

static void *work(void *unused)
{
    for (int i = 0; i < 2000000; i++)
        REQUIRE(kernel(10) == 55);
    return unused;
}

int main(void)
{
    run_threads(4, work);
}
