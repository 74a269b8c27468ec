/* For C programs, which check their own results and call `kernel` a known number of times. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

#define ASSEMBLY_FUNCTION(name, body)                                                              \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name ": " body   \
            "; .size " #name ", . - " #name "; .popsection")

#define UNUSED __attribute__((unused))
#define SIGNAL_PARAMETERS UNUSED int number, UNUSED siginfo_t *info, UNUSED void *context

/* Keeps a function whole and called as written. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

/* For n > 0, returns 1 + ... + n in exactly 3n + 2 instructions. */
long kernel(long n) __asm__("kernel");
ASSEMBLY_FUNCTION(kernel, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jnz 1b; ret");

enum { PAGE = 4096, RW = PROT_READ | PROT_WRITE, RX = PROT_READ | PROT_EXEC, RWX = RW | RX };

static inline void *map_anonymous(size_t size, int protection, int flags)
{
    void *memory = mmap(NULL, size, protection, flags | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static inline greg_t *saved_registers(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static inline void change_mask(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    REQUIRE(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int number)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, number);
}

/* SIGALRM at this interval, or no more if it is 0. */
static inline void tick_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    REQUIRE(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static inline pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

/* Runs up to 16 threads at once, and waits for them. */
static inline void run_threads(int count, void *(*work)(void *))
{
    pthread_t threads[16];
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(work, NULL);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

/* The child's status as a shell gives it. */
static inline int reap(pid_t pid)
{
    int status;
    REQUIRE(pid > 0 && waitpid(pid, &status, __WALL) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
