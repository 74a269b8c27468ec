// After a fork, parent and child each map different read-only code at the same address.
// check: -f call_it => calls=21 mnemonic:bswap=120
// check fast: => function:call_it=84
#include "../generate.h"

int main(void)
{
    void *code = mmap(NULL, PAGE, RX, MAP_PRIVATE, generate_file(30), 0);
    REQUIRE(call_it(code) == 30);
    pid_t pid = fork();
    for (int i = 0; i < VERSIONS; i++) {
        int version = pid ? i : VERSIONS - 1 - i;
        REQUIRE(mmap(code, PAGE, RX, MAP_PRIVATE | MAP_FIXED, generate_file(version), 0) == code);
        usleep(1000);
        REQUIRE(call_it(code) == version);
    }
    return pid ? reap(pid) : 0;
}
