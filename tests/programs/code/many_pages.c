// Code on more pages than the translator keeps the bytes of. Each page's second function is first
// called long after its first.
// check fast: -f call_it => calls=3000 mnemonic:bswap=13500
#include "../generate.h"

enum { PAGES = 150 * VERSIONS, SECOND = 64 };

int main(void)
{
    char *code = map_anonymous((size_t)PAGES * PAGE, RW, MAP_PRIVATE);
    for (size_t page = 0; page < PAGES; page++)
        for (size_t offset = 0; offset <= SECOND; offset += SECOND)
            generate(code + page * PAGE + offset, (int)(page % VERSIONS));
    mprotect(code, (size_t)PAGES * PAGE, RX);
    for (size_t offset = 0; offset <= SECOND; offset += SECOND)
        for (size_t page = 0; page < PAGES; page++)
            REQUIRE(call_it(code + page * PAGE + offset) == (int)(page % VERSIONS));
}
