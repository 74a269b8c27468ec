// Calls that share a record once they are inlined: nested ones, ones whose rsp follows from the
// one before and ones whose rsp does not, and guesses that go wrong. With N = 1,024 rounds:
//   leaf runs 4 instructions, and a fifth in 4 rounds
//   outer runs 7 and two leaves, and framed 6 and one
//   stub jumps to first in N / 2 + 1 rounds, and then to second
//   skipper runs 3, and a fourth in one round
// graph: leaf=3072/12300 outer=1024/15368 framed=1024/10244 stub=1024/3583
// graph: first=513/1026 second=511/1533 skipper=1024/3073
#include "asm.h"

#ifndef ROUNDS
#define ROUNDS 1024
#endif

FUNCTION(_start)
        lea stack_top(%rip), %rsp
        mov $(ROUNDS), %r12d
round:  call outer
        call stub
        call framed
        call skipper
        nop
        cmp $(ROUNDS) / 2, %r12d
        jne 1f
        movq $second, target(%rip)
1:      test $63, %r12b
        jnz 2f
        // A call that asks the tracer, which then lays out what is hot.
        sys __NR_mprotect, $0, $0, $PROT_RX
2:      dec %r12d
        jnz round
        EXIT(0)
END(_start)

FUNCTION(outer)
        push %rbx
        sub $200, %rsp
        call leaf
        call leaf
        add $200, %rsp
        pop %rbx
        ret
END(outer)

FUNCTION(leaf)
        incq table(,%r12,8)
        test %r12b, %r12b
        jz 1f
        ret
1:      incq table(%rip)
        ret
END(leaf)

.balign 64
.skip 61
FUNCTION(framed)
        push %rbp
        mov %rsp, %rbp                  /* lies in two lines */
        and $-64, %rsp
        call leaf
        leave
        ret
END(framed)

.balign 256
FUNCTION(stub)
        jmp *target(%rip)
END(stub)

FUNCTION(first)
        nop
        ret
END(first)

.balign 256
FUNCTION(second)
        nop
        nop
        ret
END(second)

FUNCTION(skipper)
        test $1023, %r12d
        jnz 1f
        incq (%rsp)
1:      ret
END(skipper)

.data
target: .quad first

.bss
.balign 64
table:  .skip 8 * (ROUNDS + 1)
        .skip 1024
stack_top:
