// 20,000 distinct functions, some of them 64 KiB apart, each called twice.
// check fast: -f call_it => calls=40000 instructions=280000 mnemonic:bswap=40000
#include "../generate.h"

enum { FUNCTIONS = 20000, SPACING = 16 };

int main(void)
{
    char *code = map_anonymous(FUNCTIONS * SPACING, RW, MAP_PRIVATE);
    for (int i = 0; i < FUNCTIONS; i++)
        generate(code + i * SPACING, 1);
    mprotect(code, FUNCTIONS * SPACING, RX);
    for (int i = 0; i < 2 * FUNCTIONS; i++)
        REQUIRE(call_it(code + i % FUNCTIONS * SPACING) == 1);
}
