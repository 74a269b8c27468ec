// Compiled code of several shapes, to be counted by two tools.
#include "../kernel.h"

enum { COUNT = 100 };

OPAQUE int own_fibonacci(int n)
{
    return n < 2 ? n : own_fibonacci(n - 1) + own_fibonacci(n - 2);
}

OPAQUE int own_compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

OPAQUE void own_fill(int *numbers)
{
    unsigned state = 1;
    for (int i = 0; i < COUNT; i++) {
        state = state * 1664525 + 1013904223;
        numbers[i] = (int)(state >> 20);
    }
}

OPAQUE int own_switch(int number, int sum)
{
    switch (number % 6) {
    case 0:
        return sum + number;
    case 1:
        return sum / 3;
    case 2:
        return own_fibonacci(number % 7);
    case 3:
        return sum ^ number;
    case 4:
        return -sum;
    default:
        return sum % 101;
    }
}

OPAQUE double own_mean(const int *numbers)
{
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += numbers[i];
    return sum / COUNT;
}

int main(void)
{
    int numbers[COUNT], sum = 0;
    own_fill(numbers);
    qsort(numbers, COUNT, sizeof *numbers, own_compare);
    for (int i = 0; i < COUNT; i++)
        sum = own_switch(numbers[i], sum);
    return own_mean(numbers) < 0;
}
