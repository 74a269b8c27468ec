// 10 turns, each with 1 conditional branch taken forwards, 2 not taken, 1 jump, 2 indirect jumps,
// 3 calls, 1 indirect call and 4 returns; the loop's own is taken 9 times; 1 system call.
// 1 + 10 * 19 + 3 = 194 instructions.
#include "../asm.h"
FUNCTION(_start)
        mov     $10, %ebx
turn:   xor     %eax, %eax
        jz      1f
1:      jnz     1f
1:      jc      1f
1:      jmp     1f
1:      jmp     *first(%rip)
2:      jmp     *second(%rip)
3:      call    leaf
        call    leaf
        call    leaf
        call    *third(%rip)
        nop
        nop
        dec     %ebx
        jnz     turn
        EXIT(0)
END(_start)

FUNCTION(leaf)
        ret
END(leaf)

        .data
first:  .quad   2b
second: .quad   3b
third:  .quad   leaf
