// Two signals arrive together: the second handler starts before the first has run an instruction.
// 12 + 6 + 2 + 1 + 8 + 6, the handlers 4 + 2 and 4 + 2, then 2 + 3.
// check: => instructions=52 function:first=4 function:second=4
// check: -f first => calls=1 instructions=4
// check: -f second => calls=1 instructions=4
#include "../asm.h"
FUNCTION(_start)
        handle  SIGUSR1, first
        handle  SIGUSR2, second
        sys     __NR_rt_sigprocmask, $0, $both, $0, $8
        sys     __NR_getpid
        mov     %rax, %rbx
        sys     __NR_kill, %rbx, $SIGUSR1
        sys     __NR_kill, %rbx, $SIGUSR2
        sys     __NR_rt_sigprocmask, $1, $both, $0, $8
        expect  $2, handled
        EXIT(0)
END(_start)

FUNCTION(first)
        expect  $1, handled
        incq    handled
        ret
END(first)

FUNCTION(second)
        expect  $first, SAVED_RIP(%rdx)
        incq    handled
        ret
END(second)
        .data
both:   .quad   1 << (SIGUSR1 - 1) | 1 << (SIGUSR2 - 1)
handled: .quad  0
