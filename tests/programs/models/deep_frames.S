// A superblock with more accesses than one record may have: each `enter` makes 62.
#include "asm.h"

FUNCTION(_start)
        lea stack_top - 512(%rip), %rsp
        lea stack_top(%rip), %rbp
        mov $6, %r12d
1:      .rept 120
        enter $0, $31
        leave
        .endr
        // A call that asks the tracer, which then lays out what is hot.
        sys __NR_mprotect, $0, $0, $PROT_RX
        dec %r12d
        jnz 1b
        EXIT(0)
END(_start)

.bss
.balign 64
        .skip 1024
stack_top:
