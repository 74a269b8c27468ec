// An IFUNC means the implementation that was chosen: not its resolver, nor one that was passed
// over.
// check: -f dispatched => calls=3 instructions=9 function:chosen=9
#include "../kernel.h"

long chosen(void), passed_over(void);
ASSEMBLY_FUNCTION(chosen, "mov $1, %eax; nop; ret");
ASSEMBLY_FUNCTION(passed_over, "mov $2, %eax; ret");

long (*resolve(void))(void)
{
    return chosen;
}

long dispatched(void) __attribute__((ifunc("resolve")));

int main(void)
{
    for (int i = 0; i < 3; i++)
        REQUIRE(dispatched() == 1 && passed_over() == 2);
}
