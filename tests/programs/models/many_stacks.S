// A million different call stacks, then one that is heavy, then one that is very deep.
#include "asm.h"

/* 8 of its own. */
FUNCTION(_start)
        mov $19, %edi
        call left
        call heavy
        mov $100000, %edi
        call deep
        EXIT(0)
END(_start)

/* A call takes 7 instructions, or 3 at the bottom. */
.macro fork name
FUNCTION(\name)
        test %edi, %edi
        jz 1f
        dec %edi
        call left
        call right
        inc %edi
1:      ret
END(\name)
.endm

        fork left
        fork right

FUNCTION(heavy)
        mov $1000000, %ecx
1:      dec %ecx
        jnz 1b
        ret
END(heavy)

FUNCTION(deep)
        test %edi, %edi
        jz 1f
        dec %edi
        call deep
1:      ret
END(deep)
