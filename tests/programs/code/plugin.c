// A library whose `entry` runs NOPS + 1 instructions, once from its constructor.
#include "../kernel.h"

#ifndef NOPS
#define NOPS "1"
#endif

void entry(void);
ASSEMBLY_FUNCTION(entry, ".skip " NOPS ", 0x90; ret");

__attribute__((constructor)) static void loaded(void)
{
    entry();
}
