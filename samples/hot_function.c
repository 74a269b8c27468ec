/* A function of 20 instructions in a hot loop:
 *
 *     optally time -f scramble build/samples/hot_function
 *
 * Each instruction needs the result of the one before. A multiplication takes three cycles on most
 * cores and the others one, so a call takes 4 * 3 + 14 = 26 cycles, or one more for its move. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t scramble(uint64_t value, uint64_t factor);

/* In assembly, so that it is the same 20 instructions with every compiler. */
__asm__(".text\n"
        ".globl scramble\n"
        ".type scramble, @function\n"
        ".balign 16\n"
        "scramble:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    .rept 4\n"
        "    imul %rsi, %rax\n"
        "    rol $23, %rax\n"
        "    xor %rdi, %rax\n"
        "    add %rsi, %rax\n"
        "    .endr\n"
        "    rol $32, %rax\n"
        "    not %rax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size scramble, . - scramble\n");

int main(int argc, char **argv)
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    uint64_t value = 1;
    for (long i = 0; i < calls; i++)
        value = scramble(value, UINT64_C(0x9e3779b97f4a7c15));
    printf("%016" PRIx64 "\n", value);
    return 0;
}
