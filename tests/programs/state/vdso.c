// The vDSO's code runs and is counted.
#include "../kernel.h"
#include <time.h>

OPAQUE time_t ask_time(void)
{
    return time(NULL);
}

int main(void)
{
    return ask_time() <= 0;
}
