// Children run the long function `bulk` while their parent, which has run it, is alive. Then one
// process does what the arguments say, and all call `bulk` and `answer`. It prints their answers.
// `bulk` has 30,001 instructions; four processes run it twice, and three threads once.
#include "../kernel.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 3, PARENT = CHILDREN, CONSTANT_AT = 1 };

void *bulk(void *unused);
ASSEMBLY_FUNCTION(bulk, ".rept 30000\n jnz .+2\n .endr\n ret");
int answer(void);
__asm__(".text; .balign 4096; answer: mov $1, %eax; ret; .balign 4096");

static void rewrite(void)
{
    uint8_t *code = (uint8_t *)answer;
    mprotect(code, PAGE, RW);
    code[CONSTANT_AT] = 2;
    mprotect(code, PAGE, RX);
}

static void confine(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}

static void act(const char *action)
{
    if (strcmp(action, "rewrites") == 0)
        rewrite();
    else if (strcmp(action, "unmaps") == 0)
        munmap((void *)answer, PAGE);
    else if (strcmp(action, "confines") == 0)
        confine();
    else if (strcmp(action, "dies") == 0)
        (void)raise(SIGKILL);
}

struct shared {
    pthread_barrier_t barrier;
    int answers[CHILDREN + 1];
};

static void take_part(struct shared *shared, int own, int actor, const char *action)
{
    answer();
    pthread_barrier_wait(&shared->barrier);
    if (own == actor && strcmp(action, "dies") != 0)
        act(action);
    pthread_barrier_wait(&shared->barrier);
    if (own == actor && strcmp(action, "dies") == 0)
        act(action);
    bulk(NULL);
    shared->answers[own] = answer();
}

// usage: siblings child|parent ACTION
int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int actor = strcmp(argv[1], "parent") == 0 ? PARENT : 0;
    struct shared *shared = mmap(NULL, sizeof *shared, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t between_processes;
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &between_processes, CHILDREN + 1);
    bulk(NULL);
    for (int own = 0; own < CHILDREN; own++) {
        if (fork() != 0)
            continue;
        pthread_t thread;
        bulk(NULL);
        pthread_create(&thread, NULL, bulk, NULL);
        pthread_join(thread, NULL);
        take_part(shared, own, actor, argv[2]);
        _exit(0);
    }
    take_part(shared, PARENT, actor, argv[2]);
    while (wait(NULL) > 0)
        continue;
    for (int i = 0; i <= CHILDREN; i++)
        printf("%d%c", shared->answers[i], i < CHILDREN ? ' ' : '\n');
    return 0;
}
