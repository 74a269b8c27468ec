// usage: steered calls | recursion | signal | threads | interrupt
// Something for a debugger to steer. It checks its own results.
#include "../kernel.h"

// For n >= 0, returns n. The recursive call returns to `descended`.
long descend(long n);
ASSEMBLY_FUNCTION(descend, "xor %eax, %eax; test %rdi, %rdi; jz 1f; dec %rdi; call descend;"
                           ".globl descended; descended: inc %rax; 1: ret");

// Leaves 0x0807060504030201 in the low half of xmm5 for its `pause`.
void load_vector(void);
ASSEMBLY_FUNCTION(load_vector, "movabs $0x0807060504030201, %rax; movq %rax, %xmm5; pause; ret");

volatile int handled;

static void note(SIGNAL_PARAMETERS)
{
    handled++;
}

static void *work(void *unused)
{
    for (int i = 0; i < 25; i++)
        REQUIRE(kernel(4) == 10);
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "calls") == 0) {
        for (long n = 1; n <= 5; n++)
            REQUIRE(kernel(n * 100) == n * 100 * (n * 100 + 1) / 2);
        load_vector();
    } else if (strcmp(argv[1], "recursion") == 0) {
        REQUIRE(descend(5) == 5);
    } else if (strcmp(argv[1], "signal") == 0) {
        handle(SIGUSR1, note, 0);
        for (int i = 0; i < 3; i++)
            raise(SIGUSR1);
    } else if (strcmp(argv[1], "threads") == 0) {
        run_threads(4, work);
    } else if (strcmp(argv[1], "interrupt") == 0) {
        kill(getppid(), SIGINT);
        while (!handled)
            continue;
    }
    return handled;
}
