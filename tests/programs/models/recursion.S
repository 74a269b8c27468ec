// graph: _start=1/187 countdown=6/43 leaf=13/26 ping=5/55 pong=4/47 fan=15/80
// graph -f pong: ping=4/42 pong=4/47 leaf=7/14
#include "asm.h"

/* 9 of its own. */
FUNCTION(_start)
        mov $5, %edi
        call countdown
        mov $4, %edi
        call ping
        mov $3, %edi
        call fan
        EXIT(0)
END(_start)

FUNCTION(leaf)
        nop
        ret
END(leaf)

/* 5 calls of 6 and a leaf, and one of 3: 43. */
FUNCTION(countdown)
        test %edi, %edi
        jz 1f
        call leaf
        dec %edi
        call countdown
1:      ret
END(countdown)

/* 4 calls of 6 and a leaf, and one of 3: 35. With those of pong: 55. */
FUNCTION(ping)
        test %edi, %edi
        jz 1f
        call leaf
        dec %edi
        call pong
1:      ret
END(ping)

/* 4 calls of 3 and a leaf: 20. The first has all of ping's under it but the first's 8: 47. */
FUNCTION(pong)
        call leaf
        call ping
        ret
END(pong)

/* Two recursive calls. 7 inner calls of 8 instructions and 8 of 3: 80. */
FUNCTION(fan)
        test %edi, %edi
        jz 1f
        dec %edi
        call fan
        call fan
        inc %edi
        nop
1:      ret
END(fan)
