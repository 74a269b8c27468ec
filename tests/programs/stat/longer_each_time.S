// Adds a byte to its stdout, a file, and loops as often as that is long: 13 + 2 * size instructions.
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_write, $1, $_start, $1
        sys     __NR_lseek, $1, $0, $2
1:      dec     %eax
        jnz     1b
        EXIT(0)
END(_start)
