// Functions without unwind tables or lines: 5 + 6 + 27 instructions.
#include "../asm.h"
FUNCTION(_start)
        mov     $3, %edi
        call    outer
        mov     table(%rip), %rdi
        mov     $60, %eax
        syscall
END(_start)

FUNCTION(outer)
        push    %rbx
        sub     $16, %rsp
        call    countdown               // 3 * 7 + 6
        add     $16, %rsp
        pop     %rbx
        ret
END(outer)

FUNCTION(countdown)
        push    %rdi
        test    %edi, %edi
        jz      bottom
        dec     %edi
        call    countdown
1:      pop     %rdi
        ret
bottom: jmp     1b
END(countdown)

        .data
        .type   table, @object
table:  .quad   7, 0x1122334455667788
        .size   table, 16
        .type   count, @object
count:  .long   -3
        .size   count, 4
