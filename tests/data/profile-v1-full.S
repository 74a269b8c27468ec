// What profile-v1-full.json was saved from, built with gcc -g -nostdlib -static and counted with
// -f work --cache-sim --D1 16K,4,64 --costs ll_miss=200 --call-graph --per-call
        .globl _start
        .type _start, @function
_start:
        mov $3, %ebx
1:      mov %ebx, %r12d
        call work
        dec %ebx
        jnz 1b
        mov $60, %eax
        xor %edi, %edi
        syscall
        .size _start, . - _start

        .p2align 6
        .type work, @function
work:
        mulpd from(%rip), %xmm0
1:      call copy
        dec %r12d
        jnz 1b
        ret
        .size work, . - work

        .p2align 6
        .type copy, @function
copy:
        mov $from, %esi
        mov $to, %edi
        mov $128, %ecx
        rep movsb
        ret
        .size copy, . - copy

        .bss
        .p2align 6
from:   .zero 128
to:     .zero 128
