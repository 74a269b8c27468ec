// An unwinder finds the original return addresses, through a signal frame too.
// check: -f outer => calls=1 function:kernel=32
// check fast: => function:kernel=32
#include "../kernel.h"
#include <dlfcn.h>
#include <execinfo.h>

static void *frames[32];
static int depth;

static void look_back(SIGNAL_PARAMETERS)
{
    depth = backtrace(frames, 32);
}

OPAQUE void outer(void)
{
    raise(SIGUSR1);
    kernel(10);
}

int main(void)
{
    look_back(0, NULL, NULL); // loads the unwinder
    handle(SIGUSR1, look_back, 0);
    outer();
    REQUIRE(depth > 4);
    for (int i = 0; i < depth; i++) {
        Dl_info object;
        REQUIRE(dladdr(frames[i], &object));
        printf("%s+%#tx\n", object.dli_fname, (char *)frames[i] - (char *)object.dli_fbase);
    }
}
