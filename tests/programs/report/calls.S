// build: -g
// Own instructions: _start 6, outer 2 * 3, leaf 4 * 2, count_down 3, down 4 + 4 + 3; 34 in all.
#include "../asm.h"
FUNCTION(_start)
        call    outer
        call    outer
        call    count_down
        EXIT(0)
END(_start)

FUNCTION(outer)
        call    leaf
        call    leaf
        ret
END(outer)

FUNCTION(leaf)
        nop
        ret
END(leaf)

FUNCTION(count_down)
        mov     $3, %edi
        call    down
        ret
END(count_down)

FUNCTION(down)
        dec     %edi
        jz      1f
        call    down
1:      ret
END(down)
