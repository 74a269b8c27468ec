// A restartable sequence stays atomic, unless registering is refused with ENOSYS: threads on one
// CPU add to a counter with no lock, and no addition is lost.
// With an argument it first prints "ready" and waits for its input to end, to be attached to.
// build: -static
// check: -f kernel => calls=3 instructions=96
// check: -f work => calls=3 function:kernel=96
// check: => function:kernel=96
#include "../kernel.h"
#include <sched.h>
#include <sys/prctl.h>
#include <sys/rseq.h>

enum { THREADS = 3, ADDITIONS = 30 };
static long counter;

// Returns 0 if it was aborted. It dawdles between its load and its store.
int try_to_add(struct rseq *area, long *sum);
ASSEMBLY_FUNCTION(
    try_to_add, "lea 4f(%rip), %rax; mov %rax, 8(%rdi);"
                "1: mov (%rsi), %rdx; mov $20, %ecx; 5: pause; loop 5b; inc %rdx; mov %rdx, (%rsi);"
                "2: mov $1, %eax; ret;"
                ".long 0x53053053; 3: xor %eax, %eax; ret;"
                ".pushsection .data; .balign 32; 4: .quad 0, 1b, 2b - 1b, 3b; .popsection");

OPAQUE void *work(void *unused)
{
    static __thread struct rseq own;
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    if (__rseq_size == 0) {
        area = syscall(SYS_rseq, &own, sizeof own, 0, RSEQ_SIG) == 0 ? &own : NULL;
        REQUIRE(area || errno == ENOSYS);
    }
    for (int i = 0; i < ADDITIONS; i++) {
        if (!area)
            __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
        while (area && !try_to_add(area, &counter))
            continue;
    }
    kernel(10);
    return unused;
}

int main(int argc, UNUSED char **argv)
{
    if (argc > 1) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        puts("ready");
        fflush(stdout);
        REQUIRE(getchar() == EOF);
    }
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    run_threads(THREADS, work);
    REQUIRE(counter == THREADS * ADDITIONS);
}
