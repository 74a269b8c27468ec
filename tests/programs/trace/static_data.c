/* Works on static data, whose addresses are the same under any tool. */
// build: -no-pie -fno-pie
#include <stdio.h>

enum { SIDE = 12 };

static struct {
    double matrix[SIDE][SIDE];
    unsigned short histogram[SIDE];
    unsigned char text[SIDE * SIDE];
} data;

__attribute__((noinline)) static double work(void)
{
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        data.text[i] = (unsigned char)(i * 7);
        data.matrix[i % SIDE][i / SIDE] = i;
    }
    for (int i = 0; i < SIDE * SIDE; i++) {
        data.histogram[data.text[i] % SIDE]++;
        sum += data.matrix[i / SIDE][i % SIDE];
    }
    return sum;
}

int main(void)
{
    double sum = work();
    printf("%g %d\n", sum, data.histogram[0]);
    return 0;
}
