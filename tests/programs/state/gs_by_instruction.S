// gs is read and set without the kernel: by its base, and by loading a selector.
// needs: fsgsbase
// check: => instructions=68
// check: -f bump => calls=10 instructions=20
#include "../asm.h"
FUNCTION(_start)
        rdgsbase %rax
        expect  $0, %rax
        expect  $0, %gs:cell            // a base of zero
        mov     $cell, %ebx
        wrgsbase %rbx
        mov     $10, %ecx
1:      call    bump
        nop
        loop    1b
        rdgsbase %rax
        expect  %rbx, %rax
        mov     %ss, %eax
        mov     %eax, %gs               // a flat segment
        expect  $10, %gs:cell
        EXIT(0)
END(_start)

FUNCTION(bump)
        incq    %gs:0
        ret
END(bump)
        .data
cell:   .quad   0
