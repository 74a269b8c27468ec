// Code that has run faults once it is no longer executable, or no longer there.
// build: -static
// check: -f call_it => calls=5 mnemonic:bswap=9
// check: => function:call_it=16
#include "../generate.h"
#include <setjmp.h>

static sigjmp_buf back;
static void *code;

static void faulted(SIGNAL_PARAMETERS)
{
    REQUIRE(info->si_addr == code && saved_registers(context)[REG_RIP] == (greg_t)code);
    siglongjmp(back, 1);
}

static int runs(void)
{
    if (sigsetjmp(back, 1))
        return 0;
    return call_it(code) == 3;
}

int main(void)
{
    handle(SIGSEGV, faulted, 0);
    code = map_anonymous(PAGE, RWX, MAP_PRIVATE);
    generate(code, 3);
    REQUIRE(runs());
    REQUIRE(mprotect(code, PAGE, RW) == 0 && !runs());
    REQUIRE(mprotect(code, PAGE, PROT_EXEC) == 0 && runs());
    REQUIRE(syscall(SYS_pkey_mprotect, code, PAGE, RX, -1) == 0 || errno == ENOSYS);
    REQUIRE(runs());
    REQUIRE(munmap(code, PAGE) == 0 && !runs());
}
