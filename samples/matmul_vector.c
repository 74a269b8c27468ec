/* The same arithmetic in far fewer instructions: four vectors of a row of the product at a time,
 * with the widest vectors that the CPU has. */
#include "matmul.h"

#define DEFINE_MULTIPLY(name, features, lanes)                                                     \
    __attribute__((target(features))) static void name(float product[N][N], float a[N][N],         \
                                                       float b[N][N])                              \
    {                                                                                              \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float)), may_alias));     \
        for (int j = 0; j < N; j += 4 * (lanes)) {                                                 \
            for (int i = 0; i < N; i++) {                                                          \
                vector sum0 = {0}, sum1 = {0}, sum2 = {0}, sum3 = {0};                             \
                for (int k = 0; k < N; k++) {                                                      \
                    const vector *row = (const vector *)&b[k][j];                                  \
                    sum0 += a[i][k] * row[0];                                                      \
                    sum1 += a[i][k] * row[1];                                                      \
                    sum2 += a[i][k] * row[2];                                                      \
                    sum3 += a[i][k] * row[3];                                                      \
                }                                                                                  \
                vector *out = (vector *)&product[i][j];                                            \
                out[0] = sum0;                                                                     \
                out[1] = sum1;                                                                     \
                out[2] = sum2;                                                                     \
                out[3] = sum3;                                                                     \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_MULTIPLY(multiply_avx512, "avx512f", 16)
DEFINE_MULTIPLY(multiply_avx2, "avx2,fma", 8)
DEFINE_MULTIPLY(multiply_sse, "sse2", 4)

void multiply(float product[N][N], float a[N][N], float b[N][N])
{
    if (__builtin_cpu_supports("avx512f"))
        multiply_avx512(product, a, b);
    else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        multiply_avx2(product, a, b);
    else
        multiply_sse(product, a, b);
}
