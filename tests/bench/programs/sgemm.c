// usage: sgemm N REPEATS
// Multiplies N x N matrices with OpenBLAS.
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int n = (int)strtol(argv[1], NULL, 10);
    size_t cells = (size_t)n * n;
    float *a = calloc(3 * cells, sizeof *a);
    if (!a)
        return 1;
    float *b = a + cells, *c = b + cells;
    for (size_t i = 0; i < 2 * cells; i++)
        a[i] = (float)(i % 7);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
    double sum = 0;
    for (size_t i = 0; i < cells; i++)
        sum += c[i];
    printf("%.0f\n", sum);
    free(a);
}
