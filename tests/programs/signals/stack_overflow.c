// A thread overflows its stack, and a handler on an alternate one ends the program.
// status: 42
// build: -static
// check: -f kernel => calls=1 instructions=302
// check: => function:kernel=302
#include "../kernel.h"

void recurse(void);
ASSEMBLY_FUNCTION(recurse, "sub $1016, %rsp; call recurse");

static void overflowed(SIGNAL_PARAMETERS)
{
    REQUIRE(saved_registers(context)[REG_RIP] == (greg_t)recurse + 7);
    kernel(100);
    _exit(42);
}

static void *overflow(void *unused)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    recurse();
    return unused;
}

int main(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_setattr_default_np(&small);
    handle(SIGSEGV, overflowed, SA_ONSTACK);
    run_threads(1, overflow);
}
