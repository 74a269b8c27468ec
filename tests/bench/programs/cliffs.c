// usage: cliffs KIND SIZE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, RET = 0xc3 };

static uint8_t *writable_code(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void call(const uint8_t *code)
{
    ((void (*)(void))code)();
}

// Each is followed by a page that is not code, so that the kernel cannot merge them.
static void map_pages(long count)
{
    for (long i = 0; i < count; i++) {
        uint8_t *code =
            mmap(NULL, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *code = RET;
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
        call(code);
    }
}

static void call_aligned_targets(long count)
{
    uint8_t *code = writable_code(count * PAGE);
    for (long i = 0; i < count; i++)
        code[i * PAGE] = RET;
    mprotect(code, count * PAGE, PROT_READ | PROT_EXEC);
    for (long i = 0; i < 300 * count; i++)
        call(code + i % count * PAGE);
}

static void run_branches(long count)
{
    static const uint8_t branch[] = {0x85, 0xc0, 0x74, 0x01, 0x90}; // test eax, eax; jz +1; nop
    uint8_t *code = writable_code(count * sizeof branch + 1);
    for (long i = 0; i < count; i++)
        memcpy(code + i * sizeof branch, branch, sizeof branch);
    code[count * sizeof branch] = RET;
    for (int pass = 0; pass < 20; pass++)
        call(code);
}

static void rewrite(long count)
{
    uint8_t *code = writable_code(PAGE);
    code[0] = 0xb8; // mov eax, constant
    code[5] = RET;
    for (int32_t i = 0; i < count; i++) {
        memcpy(code + 1, &i, sizeof i);
        call(code);
    }
}

static void call_functions(long count)
{
    uint8_t *code = writable_code(count * 4);
    for (long i = 0; i < count; i++)
        memcpy(code + i * 4, (uint8_t[]){0xff, 0xc0, RET}, 3); // inc eax
    mprotect(code, count * 4, PROT_READ | PROT_EXEC);
    for (long i = 0; i < count; i++)
        call(code + i * 4);
}

static pthread_barrier_t barrier;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

static void start_threads(long count)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], &small, wait_for_all, NULL);
    wait_for_all(NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

__attribute__((noinline)) void region(void)
{
    __asm__ volatile("");
}

static void open_regions(long count)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, wait_for_all, NULL);
    for (long i = 0; i < count; i++)
        region();
    wait_for_all(NULL);
    pthread_join(thread, NULL);
}

static void ignore(int number)
{
    (void)number;
}

static void take_signals(long count)
{
    (void)signal(SIGUSR1, ignore);
    for (long i = 0; i < count; i++)
        (void)raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long size);
    } kinds[] = {{"mappings", map_pages},       {"targets", call_aligned_targets},
                 {"branches", run_branches},    {"rewrites", rewrite},
                 {"functions", call_functions}, {"threads", start_threads},
                 {"regions", open_regions},     {"signals", take_signals}};
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
