// The system call by which a program kills itself counts, and the rest of its block does not.
// status: 137
// check: => instructions=6 mnemonic:syscall=2 mnemonic:inc=0
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_getpid
        sys     __NR_kill, %rax, $9
        inc     %eax
        EXIT(0)
END(_start)
