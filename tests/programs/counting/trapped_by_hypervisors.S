// Instructions that a hypervisor may carry out in the CPU's place count once, and so does the next.
// check: => instructions=94 mnemonic:cpuid=20 mnemonic:rdtsc=10 mnemonic:pause=10 mnemonic:inc=20
#include "../asm.h"
FUNCTION(_start)
        mov     $10, %r12d
1:      xor     %eax, %eax
        cpuid
        cpuid
        inc     %r13
        rdtsc
        inc     %r13
        pause
        dec     %r12d
        jnz     1b
        EXIT(0)
END(_start)
