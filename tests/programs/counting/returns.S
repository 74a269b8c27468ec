// What a return leaves on the stack, and a chain of returns on a stack that cannot be written.
// 1000 turns of 7 instructions with the callee's, 3 x 2 in the chain, and 9 around them.
// check: => instructions=7015
#include "../asm.h"

FUNCTION(_start)
        mov $1000, %ebx
1:      call leaf
2:      expect $2b, -8(%rsp)
        nop
        dec %ebx
        jnz 1b
        lea chain(%rip), %rsp
        ret
add_one:
        inc %ebx
        ret
done:   expect $3, %rbx
        nop
        EXIT(0)
END(_start)

FUNCTION(leaf)
        ret
END(leaf)

        .section .rodata
chain:  .quad add_one, add_one, add_one, done
