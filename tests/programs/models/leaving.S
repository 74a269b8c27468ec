// graph: _start=1/49 catcher=3/27 middle=3/15 thrower=3/9 where=1/6 after=1/2 quit=1/3
#include "asm.h"

/* 1 + 3 * 3 + 3 = 13 of its own, and it never sees the end of quit. */
FUNCTION(_start)
        mov $3, %r12d
1:      call catcher
        dec %r12d
        jnz 1b
        call where
        nop
        call quit
END(_start)

/* 4 of its own. */
FUNCTION(catcher)
        mov %rsp, %rbx
        call middle
        ud2
.Lcaught:
        nop
        ret
END(catcher)

FUNCTION(middle)
        push %rax
        call thrower
        ud2
END(middle)

/* Leaves two frames as longjmp does. */
FUNCTION(thrower)
        mov %rbx, %rsp
        lea .Lcaught(%rip), %rax
        jmp *%rax
END(thrower)

/* Calls only to learn its own address. */
FUNCTION(where)
        call 1f
1:      pop %rax
        call after
        ret
END(where)

FUNCTION(after)
        nop
        ret
END(after)

FUNCTION(quit)
        EXIT(0)
END(quit)
