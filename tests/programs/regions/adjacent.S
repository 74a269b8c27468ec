// Functions of one, two and three bytes with nothing between them, each called 300 times.
// check: -f one => calls=600 instructions=600
// check: -f two => calls=300 instructions=600
// check: -f three => calls=300 instructions=900 function:one=300
// check: -f one -f two -f three -f four => calls=1200 instructions=2400
#include "../asm.h"
FUNCTION(_start)
        mov     $300, %ebx
1:      call    one
        call    two
        call    three
        call    four
        dec     %ebx
        jnz     1b
        EXIT(0)
END(_start)

FUNCTION(one)
        ret
END(one)
FUNCTION(two)
        nop
        ret
END(two)
FUNCTION(three)
        nop
        jmp     one
END(three)
FUNCTION(four)
        cld
        ret
END(four)
