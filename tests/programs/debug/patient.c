// Echoes a line of its input, and spins until a debugger clears `waiting`.
#include <stdio.h>

volatile int waiting = 1;

// clang-format off
void wait_for_release(void)
{
    while (waiting) continue;
}
// clang-format on

int main(int argc, char **argv)
{
    char line[80] = "";
    printf("ready with %d: %s\n", argc, argv[argc - 1]);
    fflush(stdout);
    if (fgets(line, sizeof line, stdin))
        printf("read %s", line);
    fflush(stdout);
    wait_for_release();
    puts("released");
}
