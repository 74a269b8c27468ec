// Runs its argument in a child, and exits with that one's status: 14 instructions, and 8 in the child.
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_fork
        test    %eax, %eax
        jz      child
        sys     __NR_wait4, %rax, $status, $0, $0
        movzbl  status + 1, %ebx
        sys     __NR_exit, %rbx
child:  lea     16(%rsp), %rbx
        sys     __NR_execve, (%rbx), %rbx, $0
        ud2
END(_start)
        .data
status: .quad   0
