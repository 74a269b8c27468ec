// Sleeps for 1.6 seconds in 7 instructions.
    .globl _start
_start:
    lea pause(%rip), %rdi
    xor %esi, %esi
    mov $35, %eax
    syscall
    mov $60, %eax
    xor %edi, %edi
    syscall

pause:
    .quad 1, 600000000
