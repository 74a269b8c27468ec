// Sets gs between two calls. No probe may write to where it points.
#include "../kernel.h"
#include <asm/prctl.h>

int main(void)
{
    static long own[64];
    for (int i = 0; i < 100; i++) {
        if (i == 50)
            REQUIRE(syscall(SYS_arch_prctl, ARCH_SET_GS, own) == 0);
        REQUIRE(kernel(10) == 55);
    }
    long *base = NULL;
    REQUIRE(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == own);
    for (int i = 0; i < 64; i++)
        REQUIRE(own[i] == 0);
}
