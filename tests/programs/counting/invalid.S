// Bytes that are no instruction are not counted, and what ran before them is.
// status: 132
// check: => instructions=2
#include "../asm.h"
FUNCTION(_start)
        nop
        nop
        .byte   0x06
END(_start)
