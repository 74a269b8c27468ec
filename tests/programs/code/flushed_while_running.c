// One thread keeps replacing its code while others run on through theirs: 30 * 45 bswaps.
// check fast: => function:kernel=64000000 function:call_it=1200
// check fast: -f call_it -f kernel => calls=2000300 mnemonic:bswap=1350
#include "../generate.h"

static void *work(void *unused)
{
    for (int i = 0; i < 1000000; i++)
        REQUIRE(kernel(10) == 55);
    return unused;
}

int main(void)
{
    pthread_t first = start_thread(work, NULL), second = start_thread(work, NULL);
    void *code = map_anonymous(PAGE, RW, MAP_PRIVATE);
    for (int i = 0; i < 30 * VERSIONS; i++) {
        mprotect(code, PAGE, RW);
        generate(code, i % VERSIONS);
        mprotect(code, PAGE, RX);
        REQUIRE(call_it(code) == i % VERSIONS);
    }
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}
