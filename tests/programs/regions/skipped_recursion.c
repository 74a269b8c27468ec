// A call that is skipped is still one call: those nested in it take no number.
// descend(n) runs 5n + 3 instructions.
// check: -f descend --skip 1 --calls 1 => calls=1 instructions=23
// check: -f descend --skip 2 => calls=1 instructions=28
#include "../kernel.h"

void descend(long depth);
ASSEMBLY_FUNCTION(descend, "test %rdi, %rdi; jz 1f; dec %rdi; call descend; 1: ret");

int main(void)
{
    for (long depth = 3; depth <= 5; depth++)
        descend(depth);
}
