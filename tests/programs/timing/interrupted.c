// Signals arrive all over the probes. The handler sees only the program's own addresses, and flags,
// registers and the red zone survive.
// build: -no-pie
// time: -f checked => calls=200000
// time: --marks => calls=200000
// time: --start checked --stop checked_end => calls=200000
#include "../kernel.h"
#include <ucontext.h>

#define MARK(last) ".byte 0x0f, 0x1f, 0x84, 0x00, 0x4f, 0x50, 0x54, " #last ";"

/* Returns 0 if `flags` and three registers are as it set them. */
long checked(long flags);
ASSEMBLY_FUNCTION(checked,
                  "push %rdi; popf; mov %rdi, -128(%rsp); mov %rdi, -8(%rsp);"
                  "lea 1(%rdi), %rax; lea 2(%rdi), %rcx; lea 3(%rdi), %rdx;" MARK(0x31) "nop;" MARK(
                      0x30) "checked_end: mov -8(%rsp), %r8; pushf; pop %rsi;"
                            "xor %rdi, %rsi; and $0x8d5, %esi; sub %rdi, %r8; or %r8, %rsi;"
                            "sub %rdi, %rax; sub %rdi, %rcx; sub -128(%rsp), %rdx;"
                            "xor $1, %rax; xor $2, %rcx; xor $3, %rdx;"
                            "or %rcx, %rax; or %rdx, %rax; or %rsi, %rax; ret");

extern char __executable_start[], etext[];
static volatile int in_loop, strays;

static void on_alarm(SIGNAL_PARAMETERS)
{
    char *rip = (char *)saved_registers(context)[REG_RIP];
    strays += in_loop && (rip < __executable_start || rip >= etext);
}

int main(void)
{
    handle(SIGALRM, on_alarm, 0);
    tick_every(400);
    long wrong = 0;
    in_loop = 1;
    for (long i = 0; i < 200000; i++)
        wrong |= checked(i * 0x9d & 0x8d5);
    in_loop = 0;
    REQUIRE(!wrong);
    REQUIRE(!strays);
}
