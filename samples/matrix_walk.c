/* Sums a matrix by rows and by columns: the same instructions, and very different cache misses.
 *
 *     optally --cache-sim -f 'sum_by_*' --by function build/samples/matrix_walk [SIZE]
 */
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_SIZE = 2000, LARGEST_SIZE = 16384 };

/* Each loop stays as it is written: not inlined, merged, vectorised or interchanged. */
#ifdef __clang__
#define AS_WRITTEN __attribute__((noinline))
#else
#define AS_WRITTEN __attribute__((noipa, optimize("no-tree-vectorize", "no-loop-interchange")))
#endif

AS_WRITTEN static long sum_by_rows(const int *matrix, long size)
{
    long sum = 0;
    for (long row = 0; row < size; row++)
        for (long column = 0; column < size; column++)
            sum += matrix[row * size + column];
    return sum;
}

AS_WRITTEN static long sum_by_columns(const int *matrix, long size)
{
    long sum = 0;
    for (long column = 0; column < size; column++)
        for (long row = 0; row < size; row++)
            sum += matrix[row * size + column];
    return sum;
}

int main(int argc, char **argv)
{
    long size = argc > 1 ? strtol(argv[1], NULL, 10) : USUAL_SIZE;
    int *matrix = size > 0 && size <= LARGEST_SIZE ? calloc(size * size, sizeof *matrix) : NULL;
    if (!matrix) {
        fprintf(stderr, "usage: %s [SIZE], from 1 to %d and as memory allows\n", argv[0],
                LARGEST_SIZE);
        return EXIT_FAILURE;
    }
    for (long i = 0; i < size * size; i++)
        matrix[i] = (int)i;
    printf("by rows:    %ld\n", sum_by_rows(matrix, size));
    printf("by columns: %ld\n", sum_by_columns(matrix, size));
    free(matrix);
    return EXIT_SUCCESS;
}
