// graph: _start=1/55 raise=2/25 handler=1/4 leaf=2/4 return_from_signal=1/2 jumper=1/6 escape=1/17
// The handlers run on an alternate stack that lies above the frames that they interrupt.
#include "asm.h"

/* 3 + 4 + 6 + 6 + 2 + 1 + 3 of its own. */
FUNCTION(_start)
        sub $65536, %rsp
        mov %rsp, stack(%rip)
        sub $64, %rsp
        sys __NR_sigaltstack, $stack, $0
        handle SIGUSR1, handler, SA_ONSTACK
        handle SIGUSR2, jumper, SA_ONSTACK
        mov $SIGUSR1, %ebx
        call raise
        call escape
        EXIT(0)
END(_start)

/* 6 up to the signal, and 1 after it. */
FUNCTION(raise)
        sys __NR_getpid
        sys __NR_kill, %rax, %rbx
        ret
END(raise)

FUNCTION(handler)
        call leaf
        ret
END(handler)

FUNCTION(leaf)
        nop
        ret
END(leaf)

/* 5 of its own. */
FUNCTION(escape)
        mov %rsp, %r12
        mov $SIGUSR2, %ebx
        call raise
        ud2
.Lescaped:
        nop
        ret
END(escape)

/* Never returns, as with siglongjmp. */
FUNCTION(jumper)
        call leaf
        mov %r12, %rsp
        lea .Lescaped(%rip), %rax
        jmp *%rax
END(jumper)

        .data
stack:  .quad 0, 0, 65536
