// After 2 + 3 * N instructions, rax is N. It ends after 2 + 3 * 2^40.
#include "../asm.h"
FUNCTION(_start)
        xor     %eax, %eax
        movabs  $1 << 40, %rcx
1:      inc     %rax
        dec     %rcx
        jnz     1b
        EXIT(0)
END(_start)
