// RIP-relative operands at both ends of their reach, with every kind of register in use.
// build: -Wl,-Ttext-segment=0x100000000
// needs: avx2 bmi2
// 2 * 10 to map, 1 + 10 turns of 24, 3 to exit.
// check: => instructions=264
#include "../asm.h"
#define LOW _start-0x7fff0000
#define HIGH _start+0x7fff0000
.macro map address
        lea     \address(%rip), %rax
        and     $-PAGE, %rax
        sys     __NR_mmap, %rax, $2*PAGE, $PROT_RW, $0x100022, $-1, $0  // private, no replacing
.endm
FUNCTION(_start)
        map     LOW
        map     HIGH
        mov     $10, %r12d
1:      movq    $5, LOW(%rip)
        movq    $6, HIGH(%rip)
        mov     LOW(%rip), %rax
        mulq    HIGH(%rip)                      // 30
        mov     %rax, %rdx
        mulx    LOW(%rip), %rcx, %rbx           // 150
        mov     %cl, %ah
        mov     %ah, HIGH(%rip)
        push    HIGH(%rip)
        pop     LOW(%rip)
        vpbroadcastq LOW(%rip), %ymm9
        vpaddq  HIGH(%rip), %xmm9, %xmm1
        vmovq   %xmm1, %rsi
        expect  $300, %rsi
        lea     2f(%rip), %rdi
        mov     %rdi, LOW(%rip)
        mov     %rdi, HIGH(%rip)
        call    *LOW(%rip)
        call    *HIGH(%rip)
        dec     %r12d
        jnz     1b
        EXIT(0)
2:      ret
END(_start)
