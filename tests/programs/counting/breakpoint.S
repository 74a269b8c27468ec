// The program's own int3 counts, even when it is fatal.
// status: 133
// check: => instructions=2 mnemonic:int3=1
// check: -f _start => calls=1 instructions=2
#include "../asm.h"
FUNCTION(_start)
        nop
        int3
        EXIT(0)
END(_start)
