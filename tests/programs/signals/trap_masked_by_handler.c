// SIGTRAP is blocked by a handler's mask, then by the mask that the handler leaves in its frame.
// build: -static
// check: -f kernel => calls=2 instructions=64
// check: => function:kernel=64 mnemonic:int3=1
#include "../kernel.h"

static volatile sig_atomic_t traps;

static void trapped(SIGNAL_PARAMETERS)
{
    traps++;
}

static void masked(SIGNAL_PARAMETERS)
{
    kernel(10);
    REQUIRE(is_blocked(SIGTRAP));
    sigset_t *after = &((ucontext_t *)context)->uc_sigmask;
    REQUIRE(!sigismember(after, SIGTRAP));
    sigaddset(after, SIGTRAP);
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = masked, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    handle(SIGTRAP, trapped, SA_RESETHAND);
    raise(SIGUSR1);
    kernel(10);
    REQUIRE(is_blocked(SIGTRAP));
    change_mask(SIG_UNBLOCK, SIGTRAP);
    __asm__ volatile("int3" ::: "memory");
    REQUIRE(traps == 1 && signal(SIGTRAP, SIG_DFL) == SIG_DFL);
}
