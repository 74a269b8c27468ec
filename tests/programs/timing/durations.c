// usage: durations NAPS
// `nap` lasts at least a millisecond. `kernel` is called once, with the six digits on stdin.
#include "../kernel.h"

OPAQUE void nap(void)
{
    REQUIRE(usleep(1000) == 0);
}

int main(int argc, char **argv)
{
    char number[7] = "1";
    REQUIRE(argc == 2 && read(STDIN_FILENO, number, sizeof number - 1) >= 0);
    printf("%ld\n", kernel(atol(number)));
    for (long i = 0; i < atol(argv[1]); i++)
        nap();
    return 3;
}
