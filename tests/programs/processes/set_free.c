// Prints who traces a forked child and a spawned one, each started inside the region.
#include "../kernel.h"

static int print_tracer(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "TracerPid:", 10) == 0)
            printf("%ld\n", strtol(line + 10, NULL, 10));
    fclose(status);
    return kernel(10) != 55;
}

OPAQUE void region(char *self)
{
    pid_t pid = fork();
    if (pid == 0)
        exit(print_tracer());
    REQUIRE(reap(pid) == 0);
    pid = vfork();
    if (pid == 0) {
        execl(self, self, "again", NULL);
        _exit(1);
    }
    REQUIRE(reap(pid) == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return print_tracer();
    region(argv[0]);
}
