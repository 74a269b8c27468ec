/* The textbook way: a row times a column, one number at a time. */
#include "matmul.h"

void multiply(float product[N][N], float a[N][N], float b[N][N])
{
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            float sum = 0;
            for (int k = 0; k < N; k++)
                sum += a[i][k] * b[k][j];
            product[i][j] = sum;
        }
    }
}
