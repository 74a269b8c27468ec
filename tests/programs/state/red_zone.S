// Nothing below the stack pointer changes, and branches work while rsp points nowhere.
// 5 + 1 + 4 + 1 + 2 + 1 + 4 + 1 + 3 in _start, and 1 in inner.
// check: => instructions=23
// check: -f inner => calls=1 instructions=1
#include "../asm.h"
FUNCTION(_start)
        lea     -16384(%rsp), %rdi
        mov     $2047, %ecx
        mov     $0x5a5a5a5a, %ebx
        mov     %rbx, %rax
        rep stosq
        call    inner
        mov     %rsp, %rbp
        xor     %esp, %esp
        mov     $1f, %eax
        jmp     *%rax
1:      jmp     1f
1:      sys     __NR_getpid
        mov     %rbp, %rsp
        lea     -16384(%rsp), %rdi
        mov     $2047, %ecx
        mov     %rbx, %rax
        repe scasq
        jne     1f
        EXIT(0)
1:      EXIT(1)
END(_start)

FUNCTION(inner)
        ret
END(inner)
