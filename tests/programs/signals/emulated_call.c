// A system call that the program's own filter turns into SIGSYS has its native address.
// build: -static
// check: => function:parent_id=9
// check: -f parent_id => calls=3 function:parent_id=9
#include "../seccomp.h"

long parent_id(void);
ASSEMBLY_FUNCTION(parent_id, "mov $110, %eax; syscall; ret");

static void emulate(SIGNAL_PARAMETERS)
{
    REQUIRE(info->si_call_addr == (char *)parent_id + 7);
    REQUIRE(saved_registers(context)[REG_RIP] == (greg_t)info->si_call_addr);
    saved_registers(context)[REG_RAX] = 42;
}

int main(void)
{
    handle(SIGSYS, emulate, 0);
    filter_call(SYS_getppid, SECCOMP_RET_TRAP);
    for (int i = 0; i < 3; i++)
        REQUIRE(parent_id() == 42);
}
