// Functions that begin with an instruction that is hard to move or to step over.
// check: -f relative => calls=3 instructions=6
// check: -f calls => calls=3 instructions=12
// check: -f branches => calls=3 instructions=6
// check: -f repeats => calls=3 instructions=6 bytes_written=30
// check: -f enters_kernel => calls=3 instructions=6
// check: -f faults => calls=3 instructions=15
// check: -f pushes_flags => calls=3 instructions=9
#include "../asm.h"
FUNCTION(_start)
        handle  SIGILL, skip
        mov     $3, %r12d
1:      call    relative
        call    calls
        call    branches
        mov     $buffer, %edi
        mov     $10, %ecx
        call    repeats
        mov     $__NR_getpid, %eax
        call    enters_kernel
        expect  $enters_kernel+2, %rcx
        call    faults
        call    pushes_flags
        and     $0x100, %eax
        expect  $0, %rax
        dec     %r12d
        jnz     1b
        expect  $3, cell
        EXIT(0)
END(_start)

FUNCTION(relative)
        incq    cell(%rip)
        ret
END(relative)

FUNCTION(calls)
        call    1f
        ret
1:      nop
        ret
END(calls)

FUNCTION(branches)
        jz      1f
1:      ret
END(branches)

FUNCTION(repeats)
        rep stosb
        ret
END(repeats)

FUNCTION(enters_kernel)
        syscall
        ret
END(enters_kernel)

FUNCTION(faults)                        // the handler, 2 + 2, runs inside the region
        ud2
        ret
END(faults)

FUNCTION(pushes_flags)
        pushf
        pop     %rax
        ret
END(pushes_flags)

skip:   addq    $2, SAVED_RIP(%rdx)
        ret
        .bss
cell:   .zero   8
buffer: .zero   10
