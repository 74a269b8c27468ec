// Data fills all that the code can reach by a displacement, and more.
// check: => instructions=507
// check: -f touch => calls=100 instructions=300
#include "../asm.h"
FUNCTION(_start)
        mov     $100, %ecx
        movabs  $huge + (3 << 30) - 8, %rbx
1:      call    touch
        loop    1b
        expect  $100, huge+0x7f000000(%rip)
        EXIT(0)
END(_start)

FUNCTION(touch)
        incq    huge + 0x7f000000(%rip)
        incq    (%rbx)
        ret
END(touch)
        .bss
huge:   .zero   3 << 30
