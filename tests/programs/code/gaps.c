// Mapping calls on data need not ask the tracer. Those that reach a single byte into code must, and
// so must those at a place that has become code. The answers run 12 times.
// check: -f main => mnemonic:cwde=12
// check fast: => .requests.syscall<200
#include "../kernel.h"

#include <stdint.h>

enum { DATA_ROUNDS = 300, PAGES = 3 };

static uint8_t *pages; /* data, code, data */

static void write_answer(uint8_t number)
{
    const uint8_t answer[] = {0xb8, number, 0, 0, 0, 0x98, 0xc3}; /* mov $number, %eax; cwde; ret */
    memcpy(pages + PAGE, answer, sizeof answer);
}

static void require_answer(int number)
{
    REQUIRE(((int (*)(void))(pages + PAGE))() == number);
}

static void define_answer(uint8_t number)
{
    REQUIRE(mmap(pages, (size_t)PAGES * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            pages);
    write_answer(number);
    REQUIRE(!mprotect(pages + PAGE, PAGE, RX));
    require_answer(number);
}

static void leave_quietly(SIGNAL_PARAMETERS)
{
    _exit(SIGSEGV);
}

static void take_away(int way)
{
    if (way == 0)
        munmap(pages, PAGE + 1);
    else if (way == 1)
        mprotect(pages, PAGE + 1, RW);
    else if (way == 2)
        (void)mmap(pages, PAGE + 1, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    else if (way == 3)
        madvise(pages, PAGE + 1, MADV_DONTNEED);
    else if (way == 4)
        munmap(pages + PAGE, (size_t)2 * PAGE);
    else /* fails at the first hole, with the pages before it changed */
        mprotect(pages, -(uintptr_t)pages - PAGE, RW);
}

int main(void)
{
    enum { WAYS = 6 };
    for (int i = 0; i < DATA_ROUNDS; i++) {
        void *data = map_anonymous(PAGE, RW, MAP_PRIVATE);
        REQUIRE(!madvise(data, PAGE, MADV_DONTNEED) && !mprotect(data, PAGE, PROT_READ) &&
                !munmap(data, PAGE));
    }
    pages = map_anonymous((size_t)(PAGES + 1) * PAGE, RW, MAP_PRIVATE);
    REQUIRE(!munmap(pages + (size_t)PAGES * PAGE, PAGE));
    handle(SIGSEGV, leave_quietly, 0);
    for (int way = 0; way < WAYS; way++) {
        define_answer((uint8_t)way);
        pid_t child = fork();
        if (child == 0) {
            require_answer(way);
            take_away(way);
            /* The zeros of a dropped page store through rax. */
            __asm__ volatile("xor %%eax, %%eax; call *%0" : : "r"(pages + PAGE) : "rax", "memory");
            _exit(0);
        }
        REQUIRE(reap(child) == SIGSEGV);
    }
    return 0;
}
