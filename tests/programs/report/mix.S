// build: -g
// _start: 1 + 3 * 3 + 1 + 3 = 14 instructions; scale: 3 * (1 + 5 * 100 + 1) = 1506; copy: 5.
    .globl _start
    .type _start, @function
_start:
    mov $3, %ebx
1:  call scale
    dec %ebx
    jnz 1b
    call copy
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .type scale, @function
scale:
    mov $100, %ecx
1:  movsd from(%rip), %xmm0
    mulpd %xmm1, %xmm0
    addss %xmm1, %xmm2
    dec %ecx
    jnz 1b
    ret
    .size scale, . - scale

    .type copy, @function
copy:
    lea from(%rip), %rsi
    lea to(%rip), %rdi
    mov $64, %ecx
    rep movsb
    ret
    .size copy, . - copy

    .lcomm from, 64
    .lcomm to, 64
