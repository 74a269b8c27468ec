// fork counts in the caller only. The parent: 2 + 2 + 6 + 2 + 3; the child: 2 + 1 + 20 + 3.
// check: => instructions=41 mnemonic:syscall=4 mnemonic:dec=10
// check: --no-children => instructions=15 mnemonic:dec=0
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_fork
        test    %eax, %eax
        jz      child
        sys     __NR_wait4, %rax, $status, $0, $0
        expect  $7<<8, status
        EXIT(0)
child:  mov     $10, %ecx
1:      dec     %ecx
        jnz     1b
        EXIT(7)
END(_start)
        .data
status: .quad   0
