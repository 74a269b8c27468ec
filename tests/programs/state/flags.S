// Flags stay live through blocks whose first instructions seem to overwrite them but do not.
// check: => instructions=2254
#include "../asm.h"
FUNCTION(_start)
        mov     $50, %r12d
turn:   xor     %ecx, %ecx
        mov     $0x7f, %al
        add     $1, %al                 // OF, SF and AF
        stc
        pushf
        pop     %rbx
        jmp     1f
1:      shl     %cl, %rdx
        jmp     1f
1:      rol     %cl, %rdx
        jmp     1f
1:      shld    %cl, %rax, %rdx
        jmp     1f
1:      shl     $32, %edx               // the count is masked to zero
        jmp     1f
1:      repe cmpsb
        jmp     1f
1:      not     %rdx
        call    leaf
        sys     __NR_getpid
        pushf
        pop     %rax
        expect  %rbx, %rax              // 26 so far

        stc
        jmp     1f
1:      inc     %rdx                    // leaves CF
        jnc     .Lunexpected
        xor     %eax, %eax
        jmp     1f
1:      bt      $0, %rdx                // leaves ZF
        jnz     .Lunexpected            // 34

        std
        mov     $leaf, %eax
        call    *%rax
        pushf
        pop     %rax
        and     $0x400, %eax
        jz      .Lunexpected
        cld
        dec     %r12d
        jnz     turn                    // 45
        EXIT(0)
END(_start)

leaf:   ret
