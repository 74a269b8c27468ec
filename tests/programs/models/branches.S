// Two functions branch 2,000 times on a pattern and on random bits; two jump likewise.
#include "asm.h"

/* The next of xorshift's numbers, in rax. */
.macro shuffle
        .irp step, "shl $13", "shr $7", "shl $17"
        mov %rax, %rdx
        \step, %rdx
        xor %rdx, %rax
        .endr
.endm

.macro branch name, next
FUNCTION(\name)
        mov $2000, %ecx
1:      \next
        test $1, %al
        jz 2f
        nop
2:      loop 1b
        ret
END(\name)
.endm

.macro dispatch name, next
FUNCTION(\name)
        mov $2000, %ecx
1:      \next
        mov %eax, %edx
        and $1, %edx
        add $2f, %edx
        jmp *%rdx
2:      nop
        loop 1b
        ret
END(\name)
.endm

FUNCTION(_start)
        mov $88172645463325252, %rax
        call random_branch
        call random_jump
        call regular_branch
        call regular_jump
        EXIT(0)
END(_start)

        branch random_branch, shuffle
        branch regular_branch, "inc %eax"
        dispatch random_jump, shuffle
        dispatch regular_jump, "inc %eax"
