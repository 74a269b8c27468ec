// Every kind of instruction at a return address, each of which the closing probe has to move.
// time: -f leaf => calls=1400 per_call=2
// time: -f starts_with_call => calls=100 per_call=4
// time: -f leaf -f starts_with_call => calls=1400
// time: --start at_syscall --stop after_syscall => calls=100 per_call=1
#include "../asm.h"
FUNCTION(_start)
        mov     $100, %r12d
        lea     leaf(%rip), %r13
        push    %r13
1:      call    leaf
        call    leaf
        call    *%r13
        call    *pointer(%rip)
        call    *(%rsp)
        lea     pointer(%rip), %rsi
        expect  $pointer, %rsi
        stc
        call    leaf
        jnc     .Lunexpected
        mov     $3, %ecx
2:      call    leaf                    // 3 times
        loop    2b
        call    leaf
        jmp     3f
        ud2
3:      mov     $__NR_getpid, %eax
        call    leaf
at_syscall:
        syscall
after_syscall:
        expect  $after_syscall, %rcx
        call    starts_with_call
        call    leaf
        push    %rax
        pop     %rax
        call    leaf
        cmpq    $leaf, pointer(%rip)
        jne     .Lunexpected
        dec     %r12d
        jnz     1b
        expect  $1400, %rbx
        EXIT(0)
END(_start)

FUNCTION(starts_with_call)
        call    leaf
        ret
END(starts_with_call)

FUNCTION(leaf)
        lea     1(%rbx), %rbx
        ret
END(leaf)

        .data
pointer: .quad  leaf
