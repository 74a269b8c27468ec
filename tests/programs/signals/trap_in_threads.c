// Some threads take their own breakpoints while others, with SIGTRAP blocked, enter regions.
// build: -static
// check: -f kernel => calls=200 instructions=1000
// check: => function:kernel=1000 mnemonic:int3=100
#include "../kernel.h"
#include <stdatomic.h>

static atomic_int traps, started;

static void trapped(SIGNAL_PARAMETERS)
{
    traps++;
}

static void *work(void *unused)
{
    int blocks = started++ % 2;
    if (blocks)
        change_mask(SIG_BLOCK, SIGTRAP);
    for (int i = 0; i < 50; i++) {
        kernel(1);
        if (!blocks)
            __asm__ volatile("int3" ::: "memory");
    }
    REQUIRE(is_blocked(SIGTRAP) == blocks);
    return unused;
}

int main(void)
{
    handle(SIGTRAP, trapped, 0);
    run_threads(4, work);
    REQUIRE(traps == 100);
}
