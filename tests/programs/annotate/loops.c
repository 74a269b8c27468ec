// build: -O0
#include <stdlib.h>

static float singles[7];
static double doubles[5];

static void never(void)
{
    srand(1);
    srand(2);
    srand(3);
    srand(4); // far from what runs
    srand(5);
    srand(6);
    srand(7);
}

static void fill(void)
{
    for (int i = 0; i < 7; i++) {           // outer
        singles[i] = singles[i] * 3 + 1;    // single body
        for (int j = 0; j < 5; j++)         // inner
            doubles[j] = doubles[j] + 0.25; // double body
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 5)
        never(); // not called
    for (int i = 0; i < 3; i++)
        fill(); // call
    return 0;
}
