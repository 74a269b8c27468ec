// Forks twice: plainly, and then as the argument says. Each child runs kernel(10), which has 32
// instructions. For each it prints whether the child had the parent's optally memory, other, or
// none.
#include "../seccomp.h"
#include <linux/capability.h>
#include <sched.h>

int answer(void);
__asm__(".text; .balign 4096; answer: mov $1, %eax; ret; .balign 4096");

/* 0 if there is none. */
static unsigned long inode_of_optally(void)
{
    char line[512];
    unsigned long inode = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        const char *device = strchr(line, ':');
        if (strstr(line, "memfd:optally"))
            inode = strtoul(strchr(device, ' '), NULL, 10);
    }
    (void)fclose(maps);
    return inode;
}

static void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    REQUIRE(!syscall(SYS_capset, &header, none));
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static pid_t legacy_fork(void)
{
    long result = 2;
    __asm__ volatile("int $0x80" : "+a"(result) : : "memory");
    return (pid_t)result;
}

static pid_t fork_as(const char *way)
{
    if (strcmp(way, "untraced") == 0)
        return (pid_t)syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
    if (strcmp(way, "legacy") == 0)
        return legacy_fork();
    if (strcmp(way, "confined") == 0)
        kill_at_unknown_calls();
    else if (strcmp(way, "without-capabilities") == 0)
        drop_capabilities();
    else if (strcmp(way, "threaded") == 0)
        start_thread(rest, NULL);
    else if (strcmp(way, "without-code") == 0)
        REQUIRE(!madvise((void *)answer, PAGE, MADV_DONTFORK));
    return fork();
}

static void run_child(const char *way)
{
    unsigned long parents = inode_of_optally();
    answer();
    pid_t child = fork_as(way);
    if (child == 0) {
        if (strcmp(way, "confining") == 0)
            kill_at_unknown_calls();
        kernel(10);
        unsigned long own = inode_of_optally();
        puts(!own ? "none" : own == parents ? "same" : "other");
        (void)fflush(stdout);
        _exit(answer());
    }
    printf("%d\n", reap(child));
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    run_child("plain");
    run_child(argv[1]);
    return 0;
}
