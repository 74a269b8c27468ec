// Code that retargets its own call, and changes an instruction's length under a return address.
// build: -Wl,-N,--no-warn-rwx-segments
// 1, then 10 turns of 1 + 3 + 1 + 2 and an inc, or two nops; then 4 + 3.
// check: => instructions=93 function:even=15 function:odd=15 mnemonic:nop=10
#include "../asm.h"
FUNCTION(_start)
        mov     $10, %r12d
site:   call    even
after:  cld
        std
        xorl    $(even - after) ^ (odd - after), site + 1
        dec     %r12d
        jnz     site
        expect  $5, %rbx
        expect  $5, %rdx
        EXIT(0)
END(_start)

FUNCTION(even)
        movw    $0x9090, after          // nop; nop
        inc     %rbx
        ret
END(even)

FUNCTION(odd)
        movw    $0xc0ff, after          // inc %eax
        inc     %rdx
        ret
END(odd)
