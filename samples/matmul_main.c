#include "matmul.h"

#include <stdio.h>
#include <time.h>

static _Alignas(64) float a[N][N], b[N][N], product[N][N];

int main(void)
{
    /* Small whole numbers add up without rounding, so the order of the additions cannot matter. */
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = (float)((i + 2 * j) % 7);
            b[i][j] = (float)((3 * i + j) % 5);
        }
    }

    clock_t start = clock();
    multiply(product, a, b);
    double milliseconds = 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;

    double checksum = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            checksum += (double)product[i][j] * (i + 2 * j);
    printf("%d x %d matrices: checksum %.0f, in %.0f ms\n", N, N, checksum, milliseconds);
}
