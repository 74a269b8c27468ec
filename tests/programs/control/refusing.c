// usage: refusing ptrace | personality | unknown COMMAND...
// Runs a command for which that system call fails, as it does in many containers.
#include "../seccomp.h"

int main(int argc, char **argv)
{
    REQUIRE(argc > 2);
    if (strcmp(argv[1], "unknown") == 0)
        kill_at_unknown_calls();
    else
        filter_call(strcmp(argv[1], "ptrace") == 0 ? SYS_ptrace : SYS_personality,
                    SECCOMP_RET_ERRNO | EPERM);
    execvp(argv[2], argv + 2);
    return 127;
}
