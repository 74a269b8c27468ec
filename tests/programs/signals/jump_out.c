// siglongjmp from a handler, on each kind of stack: to a frame inside the region, which goes on,
// and to one outside, which ends it. Per stack: 32 + 62 + 92 in `stays`, and 32 + 62 in `leaves`.
// From the stack above, the jump lowers rsp, so the fifth call of `escape` lasts until main ends.
// check: -f stays => calls=3 function:kernel=558
// check: -f leaves => calls=3 function:kernel=282
// check: -f escape => calls=5 function:kernel=3498
// check fast: => function:kernel=9846
#include "../kernel.h"
#include <setjmp.h>

enum { STACK_SIZE = 1 << 16 };
static sigjmp_buf back;

OPAQUE void escape(SIGNAL_PARAMETERS)
{
    kernel(20);
    siglongjmp(back, 1);
}

OPAQUE void leaves(void)
{
    kernel(10);
    raise(SIGUSR1);
    abort();
}

OPAQUE void stays(void)
{
    kernel(10);
    if (!sigsetjmp(back, 1))
        raise(SIGUSR1);
    kernel(30);
}

static OPAQUE void try_both(char *stack)
{
    stack_t alternate = {.ss_sp = stack, .ss_size = STACK_SIZE, .ss_flags = stack ? 0 : SS_DISABLE};
    REQUIRE(sigaltstack(&alternate, NULL) == 0);
    stays();
    if (!sigsetjmp(back, 1))
        leaves();
    kernel(1000);
    REQUIRE(!is_blocked(SIGUSR1));
}

int main(void)
{
    static char below[STACK_SIZE];
    char above[STACK_SIZE];
    handle(SIGUSR1, escape, SA_ONSTACK);
    try_both(NULL);
    try_both(below);
    try_both(above);
}
