/* branches_away WAY FILE...: maps the code of ELF files from 0x20000000 on, 64 KiB apart, and calls
 * the first at 8 * WAY. With a WAY of 2 it goes to the second through a pointer instead, as a PLT
 * stub does.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FIRST ((char *)0x20000000)
enum { PAGE = 4096, APART = 1 << 16, THROUGH_POINTER = 2, CALLS = 1000000 };

void *second = FIRST + APART;
int jump_to_second(void);
__asm__(".text\njump_to_second: jmp *second(%rip)");

int main(int argc, char **argv)
{
    for (long i = 2; i < argc; i++)
        if (mmap(FIRST + (i - 2) * APART, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
                 open(argv[i], O_RDONLY), PAGE) == MAP_FAILED)
            return 1;
    long way = strtol(argv[1], NULL, 10);
    if (way != THROUGH_POINTER)
        return ((int (*)(void))(FIRST + 8 * way))();
    int result = 0;
    for (int i = 0; i < CALLS; i++)
        result = jump_to_second();
    return result;
}
