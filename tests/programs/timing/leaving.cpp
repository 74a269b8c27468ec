// Calls that end without returning, and a backtrace through a timed one.
// build: -rdynamic
// time: -f thrower => calls=300 abandoned=100 untimed=0
// time: -f jumper => calls=600 abandoned=200 untimed=0
// time: -f catcher => calls=300 abandoned=0 untimed=0
// time: -f tracing => calls=3
// time: -f is_even => calls=100 untimed=0
#include <csetjmp>
#include <cstdio>
#include <dlfcn.h>
#include <execinfo.h>

#define OPAQUE extern "C" __attribute__((noinline))

static jmp_buf way_out;
static volatile int sink;

OPAQUE void thrower(int i)
{
    if (i % 3 == 0)
        throw i;
    sink = i;
}

OPAQUE void catcher(int i)
{
    try {
        thrower(i);
    } catch (int) {
        sink = -i;
    }
}

OPAQUE void jumper(int i)
{
    if (i % 3 == 0)
        longjmp(way_out, 1);
    sink = i;
}

OPAQUE void deeper(int i)
{
    jumper(i);
    sink = 0;
}

OPAQUE void try_jump(void (*function)(int), int i)
{
    if (setjmp(way_out) == 0)
        function(i);
}

OPAQUE void tracing()
{
    void *frames[3];
    Dl_info info;
    for (int i = 0, count = backtrace(frames, 3); i < count; i++)
        puts(dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?");
}

extern "C" int is_even(int number);
__asm__(".pushsection .text; .type is_even, @function\n"
        "is_even: mov $1, %eax; dec %edi; jns is_odd; ret; .size is_even, . - is_even\n"
        "is_odd: xor %eax, %eax; dec %edi; jns is_even; ret; .popsection");

int main()
{
    int even = 0;
    for (int i = 0; i < 300; i++) {
        catcher(i);
        try_jump(jumper, i);
        try_jump(deeper, i);
    }
    for (int i = 0; i < 100; i++)
        even += is_even(i);
    for (int i = 0; i < 3; i++)
        tracing();
    printf("%d\n", even);
}
