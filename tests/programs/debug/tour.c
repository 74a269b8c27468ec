// Something of everything that stepping by lines meets.
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

volatile long sink;
static jmp_buf way_out;

static inline __attribute__((always_inline)) long square(long value)
{
    sink = value;
    return value * value;
}

OUT_OF_LINE long fibonacci(int n)
{
    if (n < 2)
        return n;
    long first = fibonacci(n - 1);
    long second = fibonacci(n - 2);
    sink = first;
    return first + second;
}

OUT_OF_LINE long sum_of_squares(int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += square(i);
    return sum;
}

OUT_OF_LINE double halve(double value)
{
    return value / 2;
}

OUT_OF_LINE int choose(int which)
{
    switch (which) {
    case 0:
        sink += 3;
        break;
    case 1:
        sink ^= 5;
        break;
    case 2:
        sink -= 7;
        break;
    case 3:
        sink *= 9;
        break;
    case 4:
        sink |= 11;
        break;
    default:
        return -1;
    }
    return which;
}

OUT_OF_LINE int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

OUT_OF_LINE void leave_abruptly(void)
{
    longjmp(way_out, 1);
}

int main(int argc, char **argv)
{
    int numbers[] = {3, 1, 2};
    sink = fibonacci(argc + 3);
    sink = sum_of_squares(argc + 2);
    sink = (long)halve(argc * 5.0);
    sink = choose(argc + 1);
    sink = (long)strlen(argv[0]);
    qsort(numbers, 3, sizeof *numbers, compare);
    if (setjmp(way_out) == 0)
        leave_abruptly();
    sink = square(numbers[2]);
    return numbers[0] - 1;
}
