// 4 instructions, the last of which waits for a signal.
#include "../asm.h"
FUNCTION(_start)
        nop
        nop
        sys     __NR_pause
        EXIT(0)
END(_start)
