// One thread spins in generated code until another patches the loop's jump away, as JITs do.
// build: -static
// check: -f kernel => calls=5 instructions=160
// check: => function:kernel=160
#include "../kernel.h"

static volatile unsigned char *code;
static volatile int spinning;

static void *spin(void *unused)
{
    ((void (*)(volatile int *))code)(&spinning);
    kernel(10);
    return unused;
}

int main(void)
{
    // 1: movb $1, (%rdi); jmp 1b; ret
    static const unsigned char loop[] = {0xc6, 0x07, 0x01, 0xeb, 0xfb, 0xc3};
    code = map_anonymous(PAGE, RWX, MAP_PRIVATE);
    for (int i = 0; i < 5; i++) {
        memcpy((void *)code, loop, sizeof loop);
        spinning = 0;
        pthread_t thread = start_thread(spin, NULL);
        while (!spinning)
            usleep(1000);
        code[4] = 0;
        pthread_join(thread, NULL);
    }
}
