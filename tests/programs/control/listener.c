// usage: listener SIGNAL-NUMBER...
// Prints "ready" and its id, then waits for a signal, and for any second one; exits with 10 + how
// many came.
#include "../kernel.h"

static volatile sig_atomic_t received;

static void receive(SIGNAL_PARAMETERS)
{
    received++;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        handle((int)strtol(argv[i], NULL, 10), receive, 0);
    kernel(10);
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (int waited = 0; !received && waited < 3000; waited++)
        usleep(10000);
    usleep(150000);
    return 10 + received;
}
