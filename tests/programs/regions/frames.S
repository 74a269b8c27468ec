// Where a call ends: at the first jump or return that leaves rsp above its value at entry.
// check: -f pops_and_jumps => calls=1 instructions=2
// check: -f pops_and_pushes => calls=1 instructions=4
// check: -f returns_within => calls=1 instructions=4
// check: -f drops_arguments => calls=1 instructions=1
// check: -f skips_a_frame => calls=1 instructions=3
// check: -f jumps_directly => calls=1 instructions=2
// check: -f branches_out => calls=1 instructions=3
// check: -f visits_lower_stack => calls=1 instructions=6
// check: -f never_returns => calls=1 instructions=3
#include "../asm.h"
FUNCTION(_start)
        call    pops_and_jumps
        call    pops_and_pushes
        call    returns_within
        push    %rax
        call    drops_arguments
        call    skips_a_frame
        call    jumps_directly
direct: call    branches_out
branch: call    visits_lower_stack
        call    never_returns
END(_start)

FUNCTION(pops_and_jumps)
        pop     %rax
        jmp     *%rax
END(pops_and_jumps)

FUNCTION(pops_and_pushes)               // as vfork does
        pop     %rax
        nop
        push    %rax
        ret
END(pops_and_pushes)

FUNCTION(returns_within)                // as a retpoline does
        push    $1f
        ret
1:      nop
        ret
END(returns_within)

FUNCTION(drops_arguments)
        ret     $8
END(drops_arguments)

FUNCTION(skips_a_frame)
        call    1f
        ud2
1:      pop     %rax
        ret
END(skips_a_frame)

FUNCTION(jumps_directly)
        pop     %rax
        jmp     direct
END(jumps_directly)

FUNCTION(branches_out)
        pop     %rax
        xor     %eax, %eax
        jz      branch
END(branches_out)

FUNCTION(visits_lower_stack)
        mov     %rsp, %rbx
        mov     $stack + 64, %esp
        call    1f
        mov     %rbx, %rsp
1:      ret
END(visits_lower_stack)

FUNCTION(never_returns)
        EXIT(0)
END(never_returns)
        .bss
stack:  .zero   64
