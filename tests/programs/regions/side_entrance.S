// Jumps from outside into a function's first bytes are no calls of it; falling into its start is one.
// check: -f target => calls=40 instructions=240
// check: -f before => calls=20 instructions=140
// check: => function:target=480
#include "../asm.h"
FUNCTION(_start)
        mov     $20, %r12d
1:      call    target + 1              // 5
        call    target                  // 6
        mov     $target + 2, %eax
        call    *%rax                   // 4
        call    before                  // 6
        call    sideways                // 3
        dec     %r12d
        jnz     1b
        expect  $100, %rbx
        EXIT(0)
END(_start)

sideways: jmp   target + 3

FUNCTION(before)
        nop
END(before)
FUNCTION(target)
        nop
        nop
        nop
        nop
        inc     %rbx
        ret
END(target)
