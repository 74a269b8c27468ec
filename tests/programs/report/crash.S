// Completes two instructions and faults at the third.
    .globl _start
_start:
    xor %eax, %eax
    nop
    mov (%rax), %eax
