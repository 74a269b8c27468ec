// Processes of one program follow each other, and take over each other's caches. Every other one
// patches a cwd into its own copy of `changed`, and the others must not run that. With the argument
// `fork` they do not call exec, and with `load` they all load a library instead of patching.
// check fast: => mnemonic:cwd=10 function:changed=50 .cache.reuses>=19 .cache.joins>=20
// check fast: -f changed => calls=20 mnemonic:cwd=10 instructions=50 .cache.reuses>=20
// check fast: --repeatable --call-graph => mnemonic:cwd=10 function:changed=50 .cache.reuses>=19 .cache.joins>=20
#include "../kernel.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void changed(void);
ASSEMBLY_FUNCTION(changed, "nop; nop; ret");

static void patch(void)
{
    char *code = (char *)changed, *page = code - (uintptr_t)code % 4096;
    size_t size = (size_t)(code + 2 - page);
    REQUIRE(!mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC));
    memcpy(code, (uint8_t[]){0x66, 0x99}, 2);
    REQUIRE(!mprotect(page, size, PROT_READ | PROT_EXEC));
}

static int take_turn(const char *action)
{
    if (strcmp(action, "patch") == 0)
        patch();
    if (strcmp(action, "library") == 0)
        REQUIRE(dlopen("libm.so.6", RTLD_NOW));
    changed();
    return 0;
}

int main(int argc, char **argv)
{
    int loads = argc > 1 && strcmp(argv[1], "load") == 0;
    if (argc > 1 && !loads && strcmp(argv[1], "fork") != 0)
        return take_turn(argv[1]);
    for (int i = 0; i < 20; i++) {
        const char *action = loads ? "library" : i % 2 ? "patch" : "leave";
        if (fork() == 0)
            _exit(argc > 1 ? take_turn(action) : execl("/proc/self/exe", argv[0], action, NULL));
        int status = 0;
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    return 0;
}
