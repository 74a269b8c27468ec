/* For programs that write their own code. */
#include "kernel.h"

/* Versions 0 to 9 run 45 bswaps between them. */
enum { VERSIONS = 10 };

/* Calls generated code; the region for -f. */
int call_it(const void *code);
ASSEMBLY_FUNCTION(call_it, "push %rax; call *%rdi; pop %rcx; ret");

/* Writes a function that runs `version` bswaps and returns `version`. */
static inline void generate(void *place, int version)
{
    unsigned char *code = place;
    for (int i = 0; i < version; i++)
        code = mempcpy(code, "\x0f\xc9", 2); /* bswap %ecx */
    *code++ = 0xb8;                          /* mov $version, %eax */
    code = mempcpy(code, &version, 4);
    *code = 0xc3; /* ret */
}

/* A file of one page that holds that version. */
static inline int generate_file(int version)
{
    char page[PAGE] = {0};
    generate(page, version);
    int fd = memfd_create("code", 0);
    REQUIRE(write(fd, page, PAGE) == PAGE);
    return fd;
}
