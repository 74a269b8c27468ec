// A raw thread starts behind its creator's syscall, and outlives it.
// The first: 4 + 2 + 2 + 201 + 3; the second: 2 + 2 + 2 + 2001 + 3.
// check: => instructions=2222 mnemonic:syscall=3 function:count_down=2202
// check: --no-children => instructions=2222
// check: -f count_down => calls=2 instructions=2202
#include "../asm.h"
THREAD = 0x10f00                        // CLONE_VM, _FS, _FILES, _SIGHAND and _THREAD
.macro count_down_from number
        mov     $\number, %ecx
        call    count_down
.endm
FUNCTION(_start)
        sys     __NR_clone, $THREAD, $stack+PAGE
after:  test    %eax, %eax
        jz      second
        count_down_from 100
        EXIT(0)
second: expect  $after, %rcx
        count_down_from 1000
        EXIT(0)
END(_start)

FUNCTION(count_down)
1:      dec     %ecx
        jnz     1b
        ret
END(count_down)
        .bss
stack:  .zero   PAGE
