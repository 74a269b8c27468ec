// Code runs off the end of what is executable: between two instructions, then inside one.
// 6 + 10, then twice 3 + 2 nops + 6 + 2 + 1, then 3.
// check: => instructions=47 mnemonic:nop=4
#include "../asm.h"
FUNCTION(_start)
        handle  SIGSEGV, recover
        sys     __NR_mprotect, $first_edge, $PAGE, $PROT_RW
        sys     __NR_mprotect, $second_edge, $PAGE, $PROT_NONE
        mov     $first_edge, %r12d
        mov     %r12, %r13
        call    first_edge - 2
        mov     $second_edge - 2, %r12d
        mov     $second_edge, %r13d
        call    second_edge - 4
        EXIT(0)
END(_start)

FUNCTION(recover)
        expect  %r12, SAVED_RIP(%rdx)
        expect  %r13, FAULT_ADDRESS(%rsi)
        movq    $1f, SAVED_RIP(%rdx)
1:      ret
END(recover)

        .section .edges, "ax"
        .balign PAGE
        .skip   PAGE, 0x90
first_edge:
        .skip   2 * PAGE - 2, 0x90
        .byte   0xb8, 0                 // mov $0, %eax
second_edge:
        .skip   PAGE, 0
