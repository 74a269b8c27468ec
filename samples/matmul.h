/* Two programs share matmul_main.c and differ only in how they multiply. */
#ifndef MATMUL_H
#define MATMUL_H

enum { N = 512 };

/* product = a * b */
void multiply(float product[N][N], float a[N][N], float b[N][N]);

#endif
