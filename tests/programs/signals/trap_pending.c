// A SIGTRAP that is pending while blocked, for the thread or the process, waits and arrives once.
// build: -static
// check: -f kernel => calls=4 instructions=128
// check: => function:kernel=128
#include "../kernel.h"

static volatile sig_atomic_t traps, code;

static void trapped(SIGNAL_PARAMETERS)
{
    kernel(10);
    REQUIRE(is_blocked(SIGTRAP));
    code = info->si_code;
    traps++;
}

static void hold_then_take(int expected_code)
{
    sigset_t pending;
    traps = 0;
    kernel(10);
    REQUIRE(sigpending(&pending) == 0 && sigismember(&pending, SIGTRAP) && traps == 0);
    change_mask(SIG_UNBLOCK, SIGTRAP);
    REQUIRE(traps == 1 && code == expected_code);
}

int main(void)
{
    handle(SIGTRAP, trapped, 0);
    change_mask(SIG_BLOCK, SIGTRAP);
    raise(SIGTRAP);
    hold_then_take(SI_TKILL);
    change_mask(SIG_BLOCK, SIGTRAP);
    kill(getpid(), SIGTRAP);
    hold_then_take(SI_USER);
}
