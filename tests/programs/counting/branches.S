// Every way to branch, 100 times over: 23 branches and 10 other instructions a turn.
// check: => instructions=3308 branches=2300 mnemonic:call=600 mnemonic:ret=600 mnemonic:jmp=500
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_arch_prctl, $0x1002, $leaf_pointer         // ARCH_SET_FS
        mov     $100, %r12d
turn:   xor     %ecx, %ecx
        {disp32} jnz fail
        jz      1f                      // taken, to the next instruction
1:      movabs  $1 << 32, %rcx
        jecxz   1f                      // looks only at ecx
        jmp     fail
1:      jrcxz   fail
        loopne  fail
        mov     $1f, %eax
        notrack jmp *%rax
1:      jmp     *next(%rip)
second: mov     $1, %edx
        jmp     *next(,%rdx,8)
third:  bnd jmp 1f
fail:   EXIT(1)
1:      mov     $leaf, %ecx
        call    *%rcx
        call    *leaf_pointer(%rip)
        call    *%fs:0
        push    %rcx
        call    *(%rsp)                 // read before rsp moves
        mov     %rcx, -8(%rsp)
        call    *-8(%rsp)               // read before the return address replaces it
        call    drop
        push    $1f
        add     $8, %rsp
        jmp     *-8(%rsp)
1:      dec     %r12d
        jnz     turn
        EXIT(0)
END(_start)

leaf:   ret
drop:   ret     $8
        .data
next:   .quad   second, third
leaf_pointer: .quad leaf
