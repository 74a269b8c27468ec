// Blocks that share a record once they are hot: runs of pushes at every alignment, fixed and
// computed addresses, branches both ways, and instructions that cross lines.
#include "asm.h"

        .bss
        .balign 4096
table:  .skip 4096
        .text

FUNCTION(_start)
        lea table+2048(%rip), %rbx
        mov $300, %r12d
round:
        imul $0x9e3779b1, %r12d, %r13d
        shr $23, %r13d
        lea 1024(%rbx,%r13), %rsp
        push %rax
        push %rbx
        push %r12
        push %r13
        test $7, %r12b
        jz 1f
        mov table+60(%rip), %rax
        add %rax, (%rbx,%r13,2)
1:      .rept 7
        movabs $1, %rdx
        mov -512(%rbx,%r13), %rcx
        .endr
        cmp $40, %r13d
        jb 2f
        mov 8(%rbx), %rcx
        mov 64(%rbx), %rcx
        mov 16(%rbx), %cx
        incq table+512(%rip)
2:      pop %rdx
        pop %rdx
        pop %rdx
        test $31, %r12b
        jnz 3f
        // A call that asks the tracer, which then lays out what is hot.
        sys __NR_mprotect, $0, $0, $0
3:      dec %r12d
        jnz round
        EXIT(0)
END(_start)
