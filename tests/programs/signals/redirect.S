// A handler sees the registers that a system call left, changes them, and resumes somewhere else.
// 6 + 2 + 4, the handler 9 + 2, then 1 + 4 + 3.
// check: => instructions=31 mnemonic:ud2=0
#include "../asm.h"
FUNCTION(_start)
        handle  SIGUSR1, redirect
        sys     __NR_getpid
        sys     __NR_kill, %rax, $SIGUSR1
after:  ud2
elsewhere:
        jnc     .Lunexpected
        expect  $7, %rcx
        expect  $8, %r11
        EXIT(0)
END(_start)

FUNCTION(redirect)
        expect  $after, SAVED_RIP(%rdx)
        expect  $after, SAVED_RCX(%rdx)
        movq    $elsewhere, SAVED_RIP(%rdx)
        movq    $7, SAVED_RCX(%rdx)
        movq    $8, SAVED_R11(%rdx)
        orq     $1, SAVED_FLAGS(%rdx)
        ret
END(redirect)
