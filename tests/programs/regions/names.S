// What a name matches: clones, aliases and Fortran's decoration, but no cold part or longer name.
// check: -f work => calls=4 instructions=10
// check: -f nickname -f original => calls=1 instructions=7
// check: -f solve => calls=1 instructions=8
// check: -f relax => calls=1 instructions=9
// check: -f work* => calls=5 instructions=16
// check: -f names:work => calls=4 instructions=10
#include "../asm.h"
.macro called name, length
        call    \name
        .pushsection .text, 1
FUNCTION(\name)
        .fill   \length - 1, 1, 0x90
        ret
END(\name)
        .popsection
.endm
FUNCTION(_start)
        called  work, 1
        called  work.constprop.0, 2
        called  work.isra.0, 3
        called  work.part.0.constprop.1, 4
        called  work.cold, 5
        called  worker, 6
        called  original, 7
        called  solve_, 8
        called  __grid_MOD_relax, 9
        EXIT(0)
END(_start)
        .globl  nickname
        .set    nickname, original
