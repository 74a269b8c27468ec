// Calls of 5, 8, ... 302 instructions, ten times over.
#include "../kernel.h"

int main(void)
{
    for (long i = 0; i < 1000; i++)
        kernel(i % 100 + 1);
}
