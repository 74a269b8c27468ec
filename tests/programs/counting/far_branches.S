// A far return and an iretq that stay in the same segment.
// check: => instructions=17 mnemonic:inc=2
#include "../asm.h"
FUNCTION(_start)
        mov     %cs, %ebx
        push    %rbx
        push    $1f
        lretq
1:      inc     %r12
        mov     %rsp, %rdx
        mov     %ss, %eax
        push    %rax
        push    %rdx
        pushf
        push    %rbx
        push    $1f
        iretq
1:      inc     %r12
        EXIT(0)
END(_start)
