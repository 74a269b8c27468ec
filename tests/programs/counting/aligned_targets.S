// More indirect targets with the same low bits than a lookup chain holds.
// 20 rounds of 4 instructions and 200 calls of 6, and 7 around them.
// check: => instructions=24087
// check fast: --test-all-hot => instructions=24087
#include "../asm.h"

FUNCTION(_start)
        xor %eax, %eax
        mov $20, %r12d
1:      lea targets(%rip), %rbx
        mov $200, %ebp
2:      call *%rbx
        add $4096, %rbx
        dec %ebp
        jnz 2b
        dec %r12d
        jnz 1b
        expect $(20*200*201/2), %rax
        EXIT(0)
END(_start)

.balign 4096
FUNCTION(targets)
.set number, 1
.rept 200
        add $number, %rax
        ret
.balign 4096
.set number, number + 1
.endr
END(targets)
