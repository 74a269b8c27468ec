// graph: _start=1/34 split=1/14 leaf=3/6
// The child is inside _start and split without having called them.
#include "asm.h"

/* The parent has 4 + 6 + 3 of its own, and the child 2 + 3. */
FUNCTION(_start)
        call leaf
        call split
        test %eax, %eax
        jz 1f
        sys __NR_wait4, $-1, $0, $0, $0
1:      EXIT(0)
END(_start)

/* The parent has 6 and a leaf, and the child 4 and a leaf. */
FUNCTION(split)
        sys __NR_fork
        push %rax
        call leaf
        pop %rax
        ret
END(split)

FUNCTION(leaf)
        nop
        ret
END(leaf)
