// The program steps itself with the trap flag, and its handler sees each original address in turn.
// 6 + 3 + 7 + 1 + 2 + 3, and for each of the 8 traps 6 + 2.
// check: => instructions=86 function:stepped=48
// check: -f stepped => calls=8 instructions=48
#include "../asm.h"
FUNCTION(_start)
        handle  SIGTRAP, stepped
        pushf
        orq     $0x100, (%rsp)
        popf
        nop
1:      jmp     2f
        ud2
2:      call    3f
4:      nop
5:      pushf
6:      andq    $~0x100, (%rsp)
7:      popf
8:      expect  $8, traps
        EXIT(0)
3:      ret
END(_start)

FUNCTION(stepped)
        mov     traps, %rax
        mov     places(,%rax,8), %rax
        expect  %rax, SAVED_RIP(%rdx)
        incq    traps
        ret
END(stepped)
        .data
places: .quad   1b, 2b, 3b, 4b, 5b, 6b, 7b, 8b
traps:  .quad   0
