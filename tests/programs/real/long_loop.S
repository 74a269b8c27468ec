// check fast: => instructions=8800000004 mnemonic:dec=4400000000
#include "../asm.h"
FUNCTION(_start)
        mov     $4400000000, %rcx
1:      dec     %rcx
        jnz     1b
        EXIT(0)
END(_start)
