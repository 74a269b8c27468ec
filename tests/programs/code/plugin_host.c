// Loads each library that is named in turn, calls its `entry`, and unloads it.
#include "../kernel.h"
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        REQUIRE(library);
        ((void (*)(void))dlsym(library, "entry"))();
        dlclose(library);
    }
}
