// A tree of live processes that fork, load code, confine themselves and are stopped or killed, in a
// seeded order and under a timer. There are 1 + 4 + 16 + 64 that finish, and each runs kernel(100),
// of 302 instructions, twice.
// check fast: => function:kernel=51340 .cache.joins>=4
// check fast: --test-all-hot => function:kernel=51340
// check fast: --call-graph => function:kernel=51340
#include "../seccomp.h"

#include <dlfcn.h>
#include <stdint.h>

enum { GENERATIONS = 3, CHILDREN = 4, DEEDS = 12 };

static uint64_t state;

static unsigned choose(unsigned count)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % count;
}

static void ignore(SIGNAL_PARAMETERS)
{
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void run_generated_code(void)
{
    uint8_t *code = map_anonymous(PAGE, RWX, MAP_PRIVATE);
    code[0] = 0xc3;
    ((void (*)(void))code)();
    REQUIRE(!munmap(code, PAGE));
}

static void kill_new_child(void)
{
    pid_t child = fork();
    if (child == 0)
        for (;;)
            getppid();
    usleep(choose(500));
    REQUIRE(!kill(child, SIGKILL) && reap(child) == 128 + SIGKILL);
}

static void do_something(pid_t latest_child)
{
    unsigned deed = choose(DEEDS);
    if (deed == 0)
        REQUIRE(!dlclose(dlopen("libm.so.6", RTLD_NOW)));
    else if (deed == 1)
        run_generated_code();
    else if (deed == 2)
        run_threads(2, do_nothing);
    else if (deed == 3 && choose(4) == 0)
        kill_at_unknown_calls();
    else if (deed == 4)
        kill_new_child();
    else if (deed == 5 && latest_child)
        REQUIRE(!kill(latest_child, SIGSTOP) && !kill(latest_child, SIGCONT));
}

static void live(int generation)
{
    pid_t children[CHILDREN] = {0};
    tick_every(5000);
    kernel(100);
    for (int i = 0; generation < GENERATIONS && i < CHILDREN; i++) {
        do_something(i ? children[i - 1] : 0);
        unsigned seed = choose(1U << 30);
        children[i] = fork();
        if (children[i] == 0) {
            state = seed;
            live(generation + 1);
            _exit(0);
        }
    }
    do_something(children[CHILDREN - 1]);
    kernel(100);
    for (int i = 0; generation < GENERATIONS && i < CHILDREN; i++)
        REQUIRE(reap(children[i]) == 0);
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    handle(SIGALRM, ignore, SA_RESTART);
    live(0);
    return 0;
}
