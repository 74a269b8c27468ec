// Loads from 100 cache lines and stores to 30 others, none of which it has touched before.
#include "../asm.h"
FUNCTION(_start)
        mov     $lines, %esi
        mov     $100, %ecx
1:      mov     (%rsi), %eax
        add     $64, %rsi
        loop    1b
        mov     $30, %ecx
1:      mov     %eax, (%rsi)
        add     $64, %rsi
        loop    1b
        EXIT(0)
END(_start)

        .bss
        .balign 64
lines:  .skip   130 * 64
