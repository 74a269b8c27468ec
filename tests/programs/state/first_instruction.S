// A program starts with every register zero, and keeps all of them through branches of each kind.
// check: => instructions=83
// check: -f leaf => calls=2 instructions=2
#include "../asm.h"
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
FUNCTION(_start)
        .set    value, 100
        .irp    register, REGISTERS
        expect  $0, %\register
        mov     $value, %\register
        .set    value, value + 1
        .endr
        call    leaf
        call    *pointer(%rip)
        jmp     *pointer + 8(%rip)
check:  .set    value, 100
        .irp    register, REGISTERS
        expect  $value, %\register
        .set    value, value + 1
        .endr
        EXIT(0)
END(_start)

FUNCTION(leaf)
        ret
END(leaf)
        .data
pointer: .quad  leaf, check
