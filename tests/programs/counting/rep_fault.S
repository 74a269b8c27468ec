// A rep that faults twice on its way counts once, with each byte once. The handler sees its progress.
// _start: 6 + 5 + 1 + 3; fill: 4; each signal: 12 + 2.
// check: => instructions=47 function:fill=4 function:unprotect=24 bytes_written=12296
// check: -f fill => calls=1 instructions=32 stores=1 bytes_written=12288
#include "../asm.h"
FUNCTION(_start)
        handle  SIGSEGV, unprotect
        sys     __NR_mprotect, $pages+PAGE, $2*PAGE, $PROT_NONE
        call    fill
        EXIT(0)
END(_start)

FUNCTION(fill)
        mov     $pages, %edi
        mov     $3 * PAGE, %ecx
store:  rep stosb
        ret
END(fill)

FUNCTION(unprotect)
        expect  $store, SAVED_RIP(%rdx)
        mov     FAULT_ADDRESS(%rsi), %rbx
        and     $-PAGE, %rbx
        cmpq    $3 * PAGE, SAVED_RCX(%rdx)
        jae     .Lunexpected
        sys     __NR_mprotect, %rbx, $PAGE, $PROT_RW
        ret
END(unprotect)
        .bss
        .balign PAGE
pages:  .zero   3 * PAGE
