// A handler on an alternate stack, above or below the thread's own, is part of the open region and
// does not end it, nor does a second handler nested in it. Per call: 32 + 2 * 62 + 92 + 122.
// check: -f region => calls=2 function:kernel=740
// check: -f outer_handler => calls=2 function:kernel=432
// check fast: => function:kernel=6744
#include "../kernel.h"

enum { STACK_SIZE = 1 << 16 };

static void inner_handler(SIGNAL_PARAMETERS)
{
    kernel(30);
}

OPAQUE void outer_handler(SIGNAL_PARAMETERS)
{
    stack_t stack;
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
    kernel(20);
    raise(SIGUSR2);
    kernel(20);
}

OPAQUE void region(void)
{
    kernel(10);
    raise(SIGUSR1);
    kernel(40);
}

int main(void)
{
    static char below[STACK_SIZE];
    char above[STACK_SIZE];
    char *stacks[] = {below, above};
    handle(SIGUSR1, outer_handler, SA_ONSTACK);
    handle(SIGUSR2, inner_handler, 0);
    for (int i = 0; i < 2; i++) {
        REQUIRE(sigaltstack(&(stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE}, NULL) == 0);
        region();
        kernel(1000);
    }
}
