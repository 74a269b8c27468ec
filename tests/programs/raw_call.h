#include "kernel.h"

/* A system call in 7 instructions. An error comes back as its negative number. */
long raw_call(long number, long first, long second, long third, long fourth);
ASSEMBLY_FUNCTION(raw_call, "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx;"
                            "mov %r8, %r10; syscall; ret");
