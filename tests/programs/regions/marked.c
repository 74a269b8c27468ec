/* Valid as C89 and as C++. Each of the three marked stretches is exactly two instructions. */
#include <optally.h>

int main(void)
{
    int i;
    for (i = 0; i < 3; i++) {
        OPTALLY_START();
#ifdef __x86_64__
        __asm__ __volatile__("pause; pause");
#endif
        OPTALLY_STOP();
    }
    if (i != 3)
        OPTALLY_START();
    else
        OPTALLY_STOP();
    return 0;
}
