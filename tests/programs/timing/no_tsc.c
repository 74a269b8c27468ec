// Makes rdtscp fault between two calls.
#include "../kernel.h"
#include <sys/prctl.h>

int main(void)
{
    for (int i = 0; i < 100; i++) {
        if (i == 50)
            REQUIRE(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
        REQUIRE(kernel(10) == 55);
    }
}
