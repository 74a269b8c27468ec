// Each kind of fault reports its native address, and only the traps among them are counted.
// build: -static
// check: => function:divide=2 function:undefined=1 function:privileged=1 function:load=2 function:breakpoint=2 function:long_breakpoint=2
#include "../kernel.h"

ASSEMBLY_FUNCTION(divide, "xor %ecx, %ecx; div %ecx; ret");
ASSEMBLY_FUNCTION(undefined, "ud2; ret");
ASSEMBLY_FUNCTION(privileged, "hlt; ret");
ASSEMBLY_FUNCTION(load, "mov (%rdi), %eax; ret");
ASSEMBLY_FUNCTION(breakpoint, "int3; ret");
ASSEMBLY_FUNCTION(long_breakpoint, ".byte 0xcd, 3; ret");
typedef void function(char *);
function divide, undefined, privileged, load, breakpoint, long_breakpoint;

static siginfo_t seen;
static char *seen_rip;
static int skipped_bytes;

static void note(SIGNAL_PARAMETERS)
{
    seen = *info;
    seen_rip = (char *)saved_registers(context)[REG_RIP];
    saved_registers(context)[REG_RIP] += skipped_bytes;
}

static void provoke(function *code, int offset, int length, int number, char *address)
{
    handle(number, note, SA_RESETHAND);
    skipped_bytes = length;
    code(address);
    REQUIRE(seen.si_signo == number && seen_rip == (char *)code + offset);
    REQUIRE(seen.si_addr == address);
    printf("signal %d, code %d\n", number, seen.si_code);
}

int main(void)
{
    provoke(divide, 2, 2, SIGFPE, (char *)divide + 2);
    provoke(undefined, 0, 2, SIGILL, (char *)undefined);
    provoke(privileged, 0, 1, SIGSEGV, NULL);
    provoke(load, 0, 2, SIGSEGV, (char *)0x123);
    provoke(load, 0, 2, SIGBUS, mmap(NULL, PAGE, RW, MAP_SHARED, memfd_create("empty", 0), 0));
    provoke(breakpoint, 1, 0, SIGTRAP, NULL);
    provoke(long_breakpoint, 2, 0, SIGTRAP, NULL);
}
