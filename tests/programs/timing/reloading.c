// `cos` is an IFUNC, and `cbrt` calls `frexp` from a return address that comes and goes with libm.
// time: -f libm.so.6:cos => calls=300 untimed=0
// time: -f cbrt => calls=300 untimed=0
// time: -f frexp => calls=300 untimed=0
#include "../kernel.h"
#include <dlfcn.h>

int main(void)
{
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("libm.so.6", RTLD_NOW);
        REQUIRE(library);
        double (*cosine)(double) = dlsym(library, "cos");
        double (*cube_root)(double) = dlsym(library, "cbrt");
        for (int i = 0; i < 100; i++)
            REQUIRE(cosine(0) == 1 && cube_root(8) == 2);
        REQUIRE(dlclose(library) == 0);
    }
}
