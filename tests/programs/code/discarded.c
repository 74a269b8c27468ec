// madvise throws a private copy away, and the file's code shows through again: 45 + 10 * 20 bswaps.
// check: -f call_it => calls=20 mnemonic:bswap=245
// check fast: => function:call_it=80
#include "../generate.h"

int main(void)
{
    void *code = mmap(NULL, PAGE, RX, MAP_PRIVATE, generate_file(20), 0);
    for (int version = 0; version < VERSIONS; version++) {
        mprotect(code, PAGE, RW);
        generate(code, version);
        mprotect(code, PAGE, RX);
        REQUIRE(call_it(code) == version);
        REQUIRE(madvise(code, PAGE, MADV_DONTNEED) == 0 && call_it(code) == 20);
    }
}
