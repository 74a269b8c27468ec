// A vfork child shares memory, and code that it ran first, with its parent.
// The parent: 2 + 2 + 3 + 2 + 3; the child: 2 + 3 + 3.
// check: => instructions=20 function:bump=4
// check: -f bump => calls=2 instructions=4
// check: --no-children => instructions=12
// check: --no-children -f bump => calls=1 instructions=2
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_vfork
        test    %eax, %eax
        jz      child
        call    bump
        expect  $2, cell
        EXIT(0)
child:  call    bump
        EXIT(0)
END(_start)

FUNCTION(bump)
        incq    cell
        ret
END(bump)
        .data
cell:   .quad   0
