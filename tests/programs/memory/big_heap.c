// The break moves 3 GiB up in one piece and back, with new code run on the way.
// check: -f kernel => calls=12 instructions=384
// check fast: => function:kernel=384
#include "../kernel.h"

enum { STEP = 256 << 20, STEPS = 12 };

int main(void)
{
    char *start = sbrk(0);
    for (long i = 0; i < STEPS; i++) {
        REQUIRE(sbrk(STEP) == start + i * STEP);
        start[(i + 1) * STEP - 1] = 1;
        kernel(10);
    }
    REQUIRE(brk(start) == 0);
}
