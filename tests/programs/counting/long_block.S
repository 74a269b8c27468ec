// Straight code over several pages, entered at its start and then in its middle.
// check: => instructions=6011 mnemonic:add=6000
#include "../asm.h"
FUNCTION(_start)
        mov     $2, %ecx
        .rept   2000
        add     $1, %rbx
        .endr
1:      .rept   2000
        add     one(%rip), %rbx
        .endr
        loop    2f
        expect  $6000, %rbx
        nop
        nop
        EXIT(0)
2:      jmp     1b
END(_start)
        .data
one:    .quad   1
