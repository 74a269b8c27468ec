// graph: _start=1/16804 choose=1200/13200 left=600/4500 right=600/2400 leaf=2400/4800
/* One call site whose callee goes on in four ways, each 300 times. */
#include "asm.h"

/* 1 + 3 * 1,200 + 3 of its own. */
FUNCTION(_start)
        mov $1200, %ebx
1:      call choose
        dec %ebx
        jnz 1b
        EXIT(0)
END(_start)

/* 3 * 600 + 5 * 300 + 6 * 300 of its own. */
FUNCTION(choose)
        call leaf
        test $1, %bl
        jnz left
        test $2, %bl
        jnz right
        ret
END(choose)

/* 3 * 300 + 4 * 300 of its own. */
FUNCTION(left)
        call leaf
        test $2, %bl
        jnz right
        ret
END(left)

FUNCTION(right)
        call leaf
        ret
END(right)

FUNCTION(leaf)
        nop
        ret
END(leaf)
