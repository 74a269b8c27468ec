// Never ends.
#include "asm.h"

FUNCTION(_start)
1:      inc %rax
        jmp 1b
END(_start)
