// build: -g
// _start: 1 + 3 * CALLS + 3 instructions. Each call of work: 2 + 3 * ROUNDS, and ROUNDS loads more
// with LOAD. As it stands: 34 + 10 * 302 = 3054 instructions, 10 loads and 1000 FLOPs.
#ifndef CALLS
#define CALLS 10
#endif
#ifndef ROUNDS
#define ROUNDS 100
#endif
#ifndef ADD
#define ADD addss
#endif
#ifndef STATUS
#define STATUS 0
#endif
    .globl _start
    .type _start, @function
_start:
    mov $(CALLS), %ebx
1:  call work
    dec %ebx
    jnz 1b
    mov $60, %eax
    mov $(STATUS), %edi
    syscall
    .size _start, . - _start

#ifdef PADDING
    .skip PADDING
#endif
    .type work, @function
work:
    .cfi_startproc
    mov $(ROUNDS), %ecx
#ifdef LOAD
1:  ADD (%rsp), %xmm0
#else
1:  ADD %xmm1, %xmm0 // adds
#endif
    dec %ecx
    jnz 1b
    ret
    .cfi_endproc
    .size work, . - work
