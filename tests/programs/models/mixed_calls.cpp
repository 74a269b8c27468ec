// Calls of every kind, for comparison with callgrind.
// build: -O2 -fno-ipa-icf -fno-ipa-cp -fno-ipa-sra -fno-ipa-pure-const -fno-partial-inlining
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>

#define APART extern "C" __attribute__((noinline))

static volatile double sink;
static std::jmp_buf landing;

APART void t_leaf(int n)
{
    sink = std::exp(n); // the costly line
}

APART int t_fib(int n)
{
    volatile int sum = n < 2 ? n : t_fib(n - 1) + t_fib(n - 2);
    return sum;
}

APART bool t_odd(int n);

APART bool t_even(int n)
{
    return n == 0 || t_odd(n - 1);
}

APART bool t_odd(int n)
{
    return n != 0 && t_even(n - 1);
}

APART void t_throw(int depth)
{
    if (depth == 0)
        throw 1;
    t_throw(depth - 1);
    sink = 0;
}

APART void t_jump(int depth)
{
    if (depth == 0)
        std::longjmp(landing, 1);
    t_jump(depth - 1);
    sink = 0;
}

APART void t_catch()
{
    try {
        t_throw(3);
    } catch (int) {
        t_leaf(1);
    }
    if (!setjmp(landing))
        t_jump(3);
}

APART void t_handler(int)
{
    t_leaf(2);
}

APART int t_compare(const void *a, const void *b)
{
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

APART void *t_worker(void *)
{
    sink = t_fib(8) + t_even(21);
    return nullptr;
}

int main()
{
    std::signal(SIGUSR1, t_handler);
    for (int i = 0; i < 3; i++) {
        t_catch();
        std::raise(SIGUSR1);
    }
    int numbers[] = {5, 3, 9, 1, 7, 2, 8};
    std::qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, t_compare);
    pthread_t threads[2];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, t_worker, nullptr);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    sink = t_fib(10);
    return 0;
}
