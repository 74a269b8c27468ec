/* Loops that run long enough for their plans to be compiled, and that miss and mispredict in every
 * way meanwhile. */
#include "asm.h"

FUNCTION(_start)
        lea stack_top(%rip), %rsp
        lea table(%rip), %rbp
        mov $10000, %r12d
        mov $1, %ebx
1:      imul $1103515245, %ebx, %ebx
        add $12345, %ebx
        mov %ebx, %eax
        shr $18, %eax
        mov (%rbp,%rax), %rdx           /* now and then across two lines */
        add %rdx, 70(%rbp,%rax)
        incl table+4096(%rip)
        test $0xf00, %ebx               /* mostly taken */
        jnz 2f
        movups %xmm0, 200(%rbp,%rax)
2:      test $0x10000, %ebx
        jz 3f
        call saves
3:      and $1, %eax
        lea targets(%rip), %rcx
        call *(%rcx,%rax,8)
        dec %r12d
        jnz 1b
        EXIT(0)
END(_start)

.balign 256
FUNCTION(saves)
        push %rax
        push %rbx
        push %rbp
        push %r12
        pop %r12
        pop %rbp
        pop %rbx
        pop %rax
        ret
END(saves)

.balign 256
FUNCTION(short_way)
        ret
END(short_way)

.balign 256
.skip 60
FUNCTION(long_way)
.rept 8
        movabs $1, %rdx                 /* the first lies in two lines */
.endr
        ret
END(long_way)

.data
targets: .quad short_way, long_way

.bss
.balign 64
table:  .skip 17000
.balign 64
        .skip 88
stack_top:
