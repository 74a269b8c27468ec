// 1 + 4 * ROUNDS + 3 instructions: each round calls `visit`, which writes word number rcx. Status 7.
// build: -Wl,-Tbss=0x500000
#include "asm.h"
#ifndef ROUNDS
#define ROUNDS 10
#endif

FUNCTION(_start)
        mov $ROUNDS, %ecx
1:      call visit
        loop 1b
        EXIT(7)
END(_start)

FUNCTION(visit)
        mov %ecx, words(,%rcx,4)
        ret
END(visit)

        .bss
words:  .zero 4 * (ROUNDS + 1)
