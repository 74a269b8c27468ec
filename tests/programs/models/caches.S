// Each function fits one line of I1 and has data of its own. D1 has 64 sets of 8 lines of 64 bytes.
#include "asm.h"

/* Reads or writes `count` places `stride` apart, `rounds` times over. */
.macro walk name, access, stride, count, rounds, data
        .p2align 6
FUNCTION(\name)
        mov $\rounds, %edx
1:      mov $\data, %esi
        mov $\count, %ecx
2:      \access
        add $\stride, %rsi
        dec %ecx
        jnz 2b
        dec %edx
        jnz 1b
        jmp *%rbx
END(\name)
.endm

/* Without the stack, whose line would take part. */
.macro visit function
        mov $.Lback\@, %ebx
        jmp \function
.Lback\@:
.endm

FUNCTION(_start)
        visit fits
        visit again
        visit thrashes
        visit writes
        visit updates
        visit straddles
        visit copies
        visit copies_down
        EXIT(0)
END(_start)

        walk fits, "mov (%rsi), %eax", 4096, 8, 10, one_set
        walk again, "mov (%rsi), %eax", 4096, 8, 10, one_set
        walk thrashes, "mov (%rsi), %eax", 4096, 9, 10, another_set + 64
        walk writes, "mov %eax, (%rsi)", 8, 80, 1, written
        walk updates, "incl (%rsi)", 8, 80, 1, updated
        walk straddles, "mov (%rsi), %rax", 128, 5, 1, straddled + 60

        .p2align 6
FUNCTION(copies)
        mov $copied + 32, %esi
        mov $copied + 8192, %edi
        mov $6400, %ecx
        rep movsb
        jmp *%rbx
END(copies)

        .p2align 6
FUNCTION(copies_down)
        mov $filled + 6400 - 8, %edi
        mov $800, %ecx
        std
        rep stosq
        cld
        jmp *%rbx
END(copies_down)

        .bss
        .p2align 12
one_set: .zero 9 * 4096
another_set: .zero 9 * 4096
written: .zero 4096
updated: .zero 4096
straddled: .zero 4096
copied: .zero 4 * 4096
filled: .zero 2 * 4096
