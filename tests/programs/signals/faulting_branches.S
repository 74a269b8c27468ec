// A jump, call or return that faults is not counted, and its handler sees the original registers.
// Set-up 6 + 4 + 3; each of the 4 faults 3 + 15 + 2; 3 to exit.
// check: => instructions=96 function:recover=60 mnemonic:call=0 mnemonic:jmp=0 mnemonic:ret=4
#include "../asm.h"
.macro fault stack, instruction:vararg
        mov     $\stack, %esp
        mov     $1f, %r12d
        mov     $2f, %r13d
1:      \instruction
2:
.endm
FUNCTION(_start)
        handle  SIGSEGV, recover, SA_ONSTACK
        sys     __NR_sigaltstack, $alternate, $0
        mov     $1, %eax
        mov     $2, %ecx
        mov     $3, %edx
        fault   0x800, jmp *(%rax)
        fault   0x800, call *pointer(%rip)
        fault   0x800, call _start
        fault   0x800, ret
        EXIT(0)
END(_start)

FUNCTION(recover)
        expect  %r12, SAVED_RIP(%rdx)
        expect  $0x800, SAVED_RSP(%rdx)
        expect  $1, SAVED_RAX(%rdx)
        expect  $2, SAVED_RCX(%rdx)
        expect  $3, SAVED_RDX(%rdx)
        cmpq    $0x800, FAULT_ADDRESS(%rsi)
        ja      .Lunexpected
        mov     %r13, SAVED_RIP(%rdx)
        nop
        ret
END(recover)
        .data
pointer: .quad  _start
alternate: .quad stack, 0, 65536
        .bss
stack:  .zero   65536
