// usage: cut_short exit | exec | kill | crash
// A child's threads spin until they are ended in that way. Prints how often they ran `inc`.
#include "../kernel.h"

enum { THREADS = 3, SPACING = 16 };

void *spin(void *counter);
ASSEMBLY_FUNCTION(spin, "1: nop; incq (%rdi); nop; call 2f; incq (%rdi); jmp 1b; 2: ret");

static void run_child(volatile long *counters, const char *way, char *self)
{
    for (int i = 0; i < THREADS; i++)
        start_thread(spin, (void *)&counters[i * SPACING]);
    for (int i = 0; i < THREADS; i++)
        while (counters[i * SPACING] < 100)
            usleep(1000);
    if (strcmp(way, "exec") == 0)
        execl(self, self, NULL);
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "crash") == 0)
        __builtin_trap();
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 0;
    volatile long *counters = map_anonymous(PAGE, RW, MAP_SHARED);
    pid_t pid = fork();
    if (pid == 0)
        run_child(counters, argv[1], argv[0]);
    reap(pid);
    long sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += counters[i * SPACING];
    printf("%ld\n", sum);
}
