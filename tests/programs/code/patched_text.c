// The program patches a function of its own file, and runs code on its stack.
// build: -static -Wl,-z,execstack,--no-warn-execstack
// check: -f call_it => calls=21 mnemonic:bswap=90
// check: => function:call_it=84
#include "../generate.h"

void patched(void);
ASSEMBLY_FUNCTION(patched, "mov $77, %eax; ret; .skip 64, 0xcc");

int main(void)
{
    REQUIRE(call_it(patched) == 77);
    void *page = (void *)((long)patched & -PAGE);
    char on_stack[64];
    for (int version = 0; version < VERSIONS; version++) {
        REQUIRE(mprotect(page, 2 * PAGE, RWX) == 0);
        generate(patched, version);
        REQUIRE(mprotect(page, 2 * PAGE, RX) == 0 && call_it(patched) == version);
        generate(on_stack, version);
        REQUIRE(call_it(on_stack) == version);
    }
}
