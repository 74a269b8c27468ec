// An instruction that faults counts when it is tried again. The flags that it was about to overwrite
// are intact in the signal frame.
// 6 + 1, then 10 turns of 5 + 6 and 11 + 2 for the signal, then 2 + 3.
// check: => instructions=252 mnemonic:add=10 function:unprotect=110
#include "../asm.h"
FUNCTION(_start)
        handle  SIGSEGV, unprotect
        mov     $10, %ebx
1:      sys     __NR_mprotect, $cell, $PAGE, $PROT_NONE
        xor     %eax, %eax              // ZF and PF
        jmp     2f
2:      addq    $1, cell(%rip)
        nop
        dec     %ebx
        jnz     1b
        expect  $10, cell
        EXIT(0)
END(_start)

FUNCTION(unprotect)
        mov     SAVED_FLAGS(%rdx), %rax
        and     $0x8c5, %eax
        expect  $0x44, %rax
        nop
        sys     __NR_mprotect, $cell, $PAGE, $PROT_RW
        ret
END(unprotect)
        .bss
        .balign PAGE
cell:   .zero   PAGE
