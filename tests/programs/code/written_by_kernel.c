// The kernel writes data to a page of hot code, in each of the ways that it has. None may fail.
// Each of the 11 ways has a process, which runs a function of 3 bswaps 2 * 40 times.
// check: -f call_it => calls=880 mnemonic:bswap=2640
// check fast: --test-all-hot -f call_it => calls=880 mnemonic:bswap=2640
#include "../generate.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/uio.h>

enum { VERSION = 3, CALLS = 40, BELOW = 16 * PAGE, CODE_OFFSET = PAGE - 64 };

static char *page; /* the code is at its end, and more memory lies below it */
static int ends[2];
static volatile sig_atomic_t signals;

/* The call of open lets the tracer look at the counters. */
static void heat(void)
{
    for (int i = 0; i < CALLS; i++) {
        REQUIRE(call_it(page + CODE_OFFSET) == VERSION);
        close(open("/dev/null", O_RDONLY));
    }
}

static void heat_and_send(void)
{
    heat();
    REQUIRE(write(ends[1], "data", 4) == 4);
}

static void by_read_from_below(void)
{
    heat();
    REQUIRE(read(open("/dev/zero", O_RDONLY), page - BELOW, BELOW + 4) == BELOW + 4);
}

static void by_result(void)
{
    heat();
    REQUIRE(!syscall(SYS_clock_gettime, CLOCK_REALTIME, page - sizeof(long)));
}

/* So many calls make an unprivileged guard pause, for less than this sleep. */
static void by_one_of_many_reads(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    heat();
    for (int i = 0; i < 6000; i++)
        REQUIRE(read(zeros, page - BELOW, 1) == 1);
    REQUIRE(read(zeros, page, 4) == 4);
    usleep(600000);
}

static void by_vector(void)
{
    heat_and_send();
    REQUIRE(readv(ends[0], &(struct iovec){page, 4}, 1) == 4);
}

static void *receive(void *unused)
{
    REQUIRE(read(ends[0], page, 4) == 4);
    return unused;
}

static void by_waiting_thread(void)
{
    pthread_t thread = start_thread(receive, NULL);
    usleep(20000);
    heat_and_send();
    REQUIRE(!pthread_join(thread, NULL));
}

/* No argument is left pointing to the page. */
static int end_when_told(UNUSED void *unused)
{
    char data[4];
    return (int)syscall(SYS_read, ends[0], data, sizeof data, 0L, 0L, 0L);
}

static void by_end_of_thread(void)
{
    const int flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID;
    volatile pid_t *running = (pid_t *)(void *)page;
    *running = 1;
    REQUIRE(clone(end_when_told, page - BELOW / 2, flags, NULL, NULL, NULL, running) > 0);
    usleep(20000);
    heat_and_send();
    for (int naps = 0; *running; naps++)
        REQUIRE(naps < 5000 && !usleep(1000));
}

static void *hold_until_told(void *mutex)
{
    REQUIRE(!pthread_mutex_lock(mutex) && end_when_told(NULL) == 4);
    return NULL;
}

static void by_death_of_owner(void)
{
    pthread_mutex_t *mutex = (pthread_mutex_t *)(void *)page;
    pthread_mutexattr_t robust;
    REQUIRE(!pthread_mutexattr_init(&robust) &&
            !pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST) &&
            !pthread_mutex_init(mutex, &robust));
    pthread_t thread = start_thread(hold_until_told, mutex);
    usleep(20000);
    heat_and_send();
    REQUIRE(!pthread_join(thread, NULL) && pthread_mutex_trylock(mutex) == EOWNERDEAD);
}

static void note_signal(SIGNAL_PARAMETERS)
{
    signals++;
}

static void by_alternate_stack(void)
{
    handle(SIGUSR1, note_signal, SA_ONSTACK);
    REQUIRE(!sigaltstack(&(stack_t){page - BELOW, .ss_size = BELOW + CODE_OFFSET}, NULL));
    pid_t child = fork();
    if (child)
        _exit(reap(child));
    heat();
    REQUIRE(!raise(SIGUSR1) && signals == 1);
}

/* Writes nothing to that stack. */
void trap_on_stack(void *top);
ASSEMBLY_FUNCTION(trap_on_stack, "xchg %rdi, %rsp; int3; mov %rdi, %rsp; ret");

static void by_signal_frame(void)
{
    handle(SIGTRAP, note_signal, 0);
    heat();
    trap_on_stack(page + CODE_OFFSET);
    REQUIRE(signals == 1);
}

static void by_asynchronous_read(void)
{
    aio_context_t context = 0;
    int file = generate_file(0);
    bool has_aio = !syscall(SYS_io_setup, 1, &context);
    heat();
    struct iocb request = {.aio_fildes = file, .aio_buf = (size_t)page, .aio_nbytes = 4};
    struct io_event event;
    REQUIRE(!has_aio ||
            (syscall(SYS_io_submit, context, 1, (struct iocb *[]){&request}) == 1 &&
             syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 && event.res == 4));
}

static void by_other_process(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t parent = getpid(), child = fork();
    if (!child) {
        char data[4];
        struct iovec from = {data, sizeof data}, to = {page, sizeof data};
        REQUIRE(read(ends[0], data, sizeof data) == sizeof data);
        _exit(process_vm_writev(parent, &from, 1, &to, 1, 0) < 0 && errno == EFAULT);
    }
    heat_and_send();
    REQUIRE(reap(child) == 0);
}

int main(void)
{
    static void (*const ways[])(void) = {
        by_read_from_below, by_one_of_many_reads, by_result,         by_vector,
        by_waiting_thread,  by_end_of_thread,     by_death_of_owner, by_alternate_stack,
        by_signal_frame,    by_asynchronous_read, by_other_process};
    page = (char *)map_anonymous(BELOW + PAGE, RWX, MAP_PRIVATE) + BELOW;
    generate(page + CODE_OFFSET, VERSION);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        pid_t child = fork();
        if (!child) {
            REQUIRE(!pipe(ends));
            ways[i]();
            heat();
            _exit(0);
        }
        REQUIRE(reap(child) == 0);
    }
    return 0;
}
