// Marks belong to their thread, and are found in a forked child and after an exec.
// check: --marks => calls=32 function:kernel=1024
#include "../kernel.h"
#include <optally.h>

static void marked(void)
{
    OPTALLY_START();
    kernel(10);
    OPTALLY_STOP();
    kernel(1000);
}

static void *work(void *unused)
{
    for (int i = 0; i < 10; i++)
        marked();
    return unused;
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        run_threads(3, work);
        pid_t pid = fork();
        if (pid)
            return reap(pid);
    }
    marked();
    if (argc == 1)
        execl(argv[0], argv[0], "again", NULL);
}
