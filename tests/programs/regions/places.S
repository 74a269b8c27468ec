// Ranges by symbol, offset and address. A turn is 3 nops, a call, 2 in leaf and 2 more: 8 instructions.
// build: -Wl,-Ttext=0x500000
// check: --start turn --stop turn+2 => calls=5 instructions=10
// check: --start turn+1 --stop leaf => calls=5 instructions=15
// check: --start leaf --stop tail => calls=5 instructions=10
// check: --start 0x500006 --stop 0x500008 => calls=5 instructions=10
// check: --start tail --stop turn => calls=5 instructions=13
// check: --start turn+0x2 --stop tail --skip 1 --calls 3 => calls=3 instructions=12
// check: --start turn --stop done => calls=1 instructions=40
// check: --start tail => calls=1 instructions=37
// check: --stop leaf => instructions=5
#include "../asm.h"
FUNCTION(_start)
        mov     $5, %ebx
turn:   nop
        nop
        nop
        call    leaf
tail:   dec     %ebx
        jnz     turn
done:   EXIT(0)
END(_start)

FUNCTION(leaf)
        cld
        ret
END(leaf)
