// The probed instruction is the fork itself, and the child inherits the open call.
// time: -f split => calls=20
// time: -f leaf => calls=40
#include "../asm.h"
FUNCTION(_start)
        mov     $20, %r12d
1:      mov     $__NR_fork, %eax
        call    split
        call    leaf
        test    %eax, %eax
        jz      2f
        push    $-1
        sys     __NR_wait4, $-1, %rsp, $0, $0
        pop     %rax
        mov     %eax, %eax
        expect  $0, %rax
        dec     %r12d
        jnz     1b
2:      EXIT(0)
END(_start)

FUNCTION(split)
        syscall
        ret
END(split)

FUNCTION(leaf)
        ret
END(leaf)
