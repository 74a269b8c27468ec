// Two parallel loops of 10,000 calls of 302 instructions, the second of them inside `solve`.
#include "../kernel.h"

static long sum_in_parallel(void)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 10) num_threads(4)
    for (int i = 0; i < 10000; i++)
        sum += kernel(100);
    return sum;
}

OPAQUE long solve(void)
{
    return sum_in_parallel();
}

int main(void)
{
    printf("%ld\n", sum_in_parallel());
    printf("%ld\n", solve());
}
