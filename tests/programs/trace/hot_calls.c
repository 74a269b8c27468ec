/* A loop that gets hot, with branches, calls and calls through the PLT. */
// build: -fno-builtin -Wl,-z,lazy
#include <stdlib.h>

enum { ROUNDS = 1000 };

__attribute__((noinline)) static int collatz(int number)
{
    return number % 2 ? 3 * number + 1 : abs(number) / 2;
}

__attribute__((noinline)) int work(void)
{
    static volatile int start = 27;
    int number = start;
    for (int i = 0; i < ROUNDS; i++)
        number = number == 1 ? abs(-i) + 2 : collatz(number);
    return number;
}

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 2; i++)
        sum += work();
    return sum == 0;
}
