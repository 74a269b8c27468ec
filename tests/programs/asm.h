/* For assembly programs, which are linked without libc so that they can be counted on paper. */
#include <asm/unistd.h>

// clang-format off
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

/* 3 instructions. */
#define EXIT(status) mov $60, %eax; mov $status, %edi; syscall

/* A system call: 2 instructions, and one more for each argument. */
.macro sys number, arguments:vararg
        .set .Lposition, 0
        .irp register, %rdi, %rsi, %rdx, %r10, %r8, %r9
        load_argument \register, .Lposition, \arguments
        .set .Lposition, .Lposition + 1
        .endr
        mov $\number, %eax
        syscall
.endm
.macro load_argument register, position, first, rest:vararg
        .ifnb \first
        .if \position
        load_argument \register, (\position-1), \rest
        .else
        mov \first, \register
        .endif
        .endif
.endm

/* Installs a handler: 6 instructions. It returns through 2 more, in `return_from_signal`. */
.macro handle signal, handler, flags=0
        .pushsection .data
.Laction\@: .quad \handler, SA_SIGINFO_RESTORER | \flags, return_from_signal, 0
        .popsection
        sys __NR_rt_sigaction, $\signal, $.Laction\@, $0, $8
        .ifndef return_from_signal
        .pushsection .text, 1
FUNCTION(return_from_signal)
        sys __NR_rt_sigreturn
END(return_from_signal)
        .popsection
        .endif
.endm

/* Exits with 1 unless the two are equal: 2 instructions. */
.macro expect value, place
        cmpq \value, \place
        jne .Lunexpected
        .ifndef .Lunexpected
        .pushsection .text, 2
.Lunexpected: EXIT(1)
        .popsection
        .endif
.endm

SIGILL = 4; SIGTRAP = 5; SIGUSR1 = 10; SIGSEGV = 11; SIGUSR2 = 12; SIGCHLD = 17
SA_SIGINFO_RESTORER = 0x04000004; SA_ONSTACK = 0x08000000
PROT_NONE = 0; PROT_RW = 3; PROT_RX = 5; PAGE = 4096

/* Offsets in a handler's second and third arguments. */
FAULT_ADDRESS = 16
SAVED_R11 = 64; SAVED_RBX = 128; SAVED_RDX = 136; SAVED_RAX = 144; SAVED_RCX = 152
SAVED_RSP = 160; SAVED_RIP = 168; SAVED_FLAGS = 176
    // clang-format on
