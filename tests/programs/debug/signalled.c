// Exits with the sum of the signals that it has handled.
#include <signal.h>

static volatile sig_atomic_t handled;

static void on_signal(int number)
{
    handled += number;
}

int main(void)
{
    signal(SIGUSR1, on_signal);
    signal(SIGALRM, on_signal);
    raise(SIGALRM);
    raise(SIGUSR1);
    return handled;
}
