// One function exists only inlined; another is inlined once and called once.
#include "../kernel.h"

static volatile long sink;

static inline __attribute__((always_inline)) void vanished(void)
{
    sink += 3;
}

static inline __attribute__((always_inline)) void both_ways(void)
{
    sink *= 5;
}

int main(void)
{
    void (*volatile out_of_line)(void) = both_ways;
    vanished();
    both_ways();
    out_of_line();
}
