// `work` is called with 1 to 9 and then with 100, and takes 2 * N + 1 instructions. `steady` takes 2.
#include "asm.h"

FUNCTION(_start)
        mov $9, %ebx
1:      mov %ebx, %edi
        call work
        call steady
        dec %ebx
        jnz 1b
        mov $100, %edi
        call work
        EXIT(0)
END(_start)

FUNCTION(work)
1:      dec %edi
        jnz 1b
        ret
END(work)

FUNCTION(steady)
        nop
        ret
END(steady)

FUNCTION(unused)
        ret
END(unused)
