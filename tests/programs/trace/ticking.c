/* Timer signals land anywhere in a loop of stores, a repeated one among them. It goes on until
 * enough have come, and prints its rounds. */
// build: -no-pie -fno-pie
#include "../kernel.h"

#include <sys/time.h>

enum { ENOUGH_TICKS = 200, LEAST_ROUNDS = 100, TICK_MICROSECONDS = 500 };

long words[64];
static volatile sig_atomic_t ticks;

/* 8 instructions, which write words 0 to 7 in order. */
void fill(void);
ASSEMBLY_FUNCTION(fill, "mov $words, %edi; mov %rax, (%rdi); add $16, %rdi; mov %rax, -8(%rdi);"
                        "mov $5, %ecx; rep stosq; mov %rax, (%rdi); ret");

static void tick(int number)
{
    (void)number;
    ticks++;
}

/* The timer is set anew only once the loop has moved on, which a slow tracer could prevent. */
int main(void)
{
    signal(SIGALRM, tick);
    long rounds = 0;
    for (int armed = -1; ticks < ENOUGH_TICKS || rounds < LEAST_ROUNDS; rounds++) {
        if (armed != ticks) {
            armed = ticks;
            struct itimerval once = {.it_value.tv_usec = 1 + armed * 37 % TICK_MICROSECONDS / 10};
            setitimer(ITIMER_REAL, &once, NULL);
        }
        fill();
    }
    printf("%ld\n", rounds);
    return 0;
}
