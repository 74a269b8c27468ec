// The function is found again behind system, popen and fexecve; a spawn that fails says so.
// status: 6
// check: -f kernel => calls=4 instructions=128
// check fast: => function:kernel=128
// check: --no-children -f kernel => calls=2 instructions=64
#include "../kernel.h"
#include <fcntl.h>
#include <spawn.h>

int main(int argc, char **argv)
{
    kernel(10);
    if (argc > 1)
        return 6;
    pid_t pid;
    REQUIRE(posix_spawn(&pid, "/nonexistent", NULL, NULL, argv, environ) == ENOENT);
    setenv("SELF", argv[0], 1);
    REQUIRE(system("\"$SELF\" again") == 6 << 8);
    FILE *output = popen("\"$SELF\" again | cat", "r");
    REQUIRE(output && fgetc(output) == EOF && pclose(output) == 0);
    if (fexecve(open(argv[0], O_RDONLY), (char *[]){argv[0], "again", NULL}, environ) != 0)
        return 1;
}
