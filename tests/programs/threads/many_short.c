// 800 threads come and go, eight at a time, and what each one held is used again.
// check: -f kernel => calls=800 instructions=4000
// check fast: => function:kernel=4000
#include "../kernel.h"

static void *work(void *unused)
{
    kernel(1);
    return unused;
}

static long address_space_pages(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text, NULL, 10);
}

int main(void)
{
    long early = 0;
    for (int round = 0; round < 100; round++) {
        run_threads(8, work);
        if (round == 20)
            early = address_space_pages();
    }
    REQUIRE(address_space_pages() < 2 * early);
}
