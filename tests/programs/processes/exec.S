// An exec that fails returns; one that succeeds counts, and ends the open region.
// First: 2 + 2 in _start, 5 + 2 + 6 in replace. Then: 2 + 3.
// check: => instructions=22 mnemonic:syscall=3
// check: -f replace => calls=1 instructions=13
// check: -f _start => calls=2 instructions=22
#include "../asm.h"
FUNCTION(_start)
        cmpq    $1, (%rsp)
        jne     1f
        mov     8(%rsp), %rbx
        call    replace
1:      EXIT(0)
END(_start)

FUNCTION(replace)
        sys     __NR_execve, $empty, $arguments, $0
        expect  $-2, %rax
        nop
        sys     __NR_execve, %rbx, $arguments, $0
        ud2
END(replace)
        .data
empty:  .byte   0
arguments: .quad empty, empty, 0
