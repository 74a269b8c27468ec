// A function is replaced while its callee runs, so that the return arrives in other code.
// check: -f call_it => calls=10 mnemonic:bswap=45
#include "../generate.h"

enum { CALL_LENGTH = 13 };

static unsigned char *code;
static int version;

static void replace_caller(void)
{
    mprotect(code, PAGE, RW);
    code[CALL_LENGTH] = 0x5a; /* pop %rdx */
    generate(code + CALL_LENGTH + 1, version);
    mprotect(code, PAGE, RX);
}

int main(void)
{
    void (*callee)(void) = replace_caller;
    code = map_anonymous(PAGE, RW, MAP_PRIVATE);
    unsigned char *next = mempcpy(code, "\x52\x48\xb8", 3); /* push %rdx; mov $callee, %rax */
    next = mempcpy(next, &callee, sizeof callee);
    mempcpy(next, "\xff\xd0", 2); /* call *%rax */
    replace_caller();
    for (version = 0; version < VERSIONS; version++)
        REQUIRE(call_it(code) == version);
}
