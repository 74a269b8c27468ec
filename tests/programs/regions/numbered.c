// Calls are numbered over names, threads and processes. The k-th runs 3k + 2 instructions of
// kernel.
// check: -f kernel => calls=8 instructions=124
// check: -f kernel --skip 1 --calls 4 => calls=4 instructions=50
// check: -f kernel --skip 5 => calls=3 instructions=69
// check: -f kernel --calls 3 => calls=3 instructions=24
// check: -f kernel --skip 8 => calls=0 instructions=0
// check: -f kernel --calls 100 => calls=8 instructions=124
// check: -f kernel -f wrapper --skip 6 --calls 1 => calls=1 function:kernel=23 function:wrapper=1
// check: -f kernel -f wrapper --skip 7 => calls=1 instructions=26
#include "../kernel.h"

long wrapper(long n);
ASSEMBLY_FUNCTION(wrapper, "jmp kernel");

static void *second_call(void *unused)
{
    kernel(2);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return kernel(5) != 15;
    kernel(1);
    run_threads(1, second_call);
    kernel(3);
    pid_t pid = fork();
    if (pid == 0) {
        kernel(4);
        execl(argv[0], argv[0], "again", NULL);
    }
    REQUIRE(reap(pid) == 0);
    kernel(6);
    wrapper(7);
    kernel(8);
}
