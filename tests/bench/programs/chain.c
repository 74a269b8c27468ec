/* Calls a chain of LENGTH dependent multiplications a million times. */
long chain(long value);

#define TEXT(number) #number
#define REPEAT(number) ".rept " TEXT(number) "\n"

#ifndef LENGTH
#define LENGTH 200
#endif

__asm__(".text\n"
        ".globl chain\n"
        ".type chain, @function\n"
        "chain:\n" REPEAT(LENGTH) "    imul %rdi, %rdi\n"
                                  "    .endr\n"
                                  "    mov %rdi, %rax\n"
                                  "    ret\n"
                                  ".size chain, . - chain\n");

int main(void)
{
    long value = 3;
    for (int i = 0; i < 1000000; i++)
        value = chain(value);
    return value == 0;
}
