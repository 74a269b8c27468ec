// graph: _start=1/4036 outer=1/5 inner=1/3 even=501/4003 odd=500/3999 spin=1/7 split=1/6
// graph: split.cold=1/3 upper=1/3 lower=1/2
#include "asm.h"

/* 12 of its own. */
FUNCTION(_start)
        call outer
        mov $1000, %edi
        call even
        mov $3, %edi
        call spin
        call split
        call upper
        nop
        nop
        EXIT(0)
END(_start)

FUNCTION(outer)
        lea inner(%rip), %rax
        jmp *%rax
END(outer)

FUNCTION(inner)
        nop
        nop
        ret
END(inner)

/* 1,000 tail calls of 4 instructions, and the last call's 3. */
FUNCTION(even)
        test %edi, %edi
        jz 1f
        dec %edi
        jmp odd
1:      ret
END(even)

FUNCTION(odd)
        test %edi, %edi
        jz 1f
        dec %edi
        jmp even
1:      ret
END(odd)

/* A jump to its own start is a loop. */
FUNCTION(spin)
        dec %edi
        jnz spin
        ret
END(spin)

FUNCTION(split)
        jmp split.cold
.Lback: nop
        ret
END(split)

FUNCTION(split.cold)
        nop
        nop
        jmp .Lback
END(split.cold)

/* Falls through, so that one block has both. */
FUNCTION(upper)
        nop
END(upper)
FUNCTION(lower)
        nop
        ret
END(lower)
