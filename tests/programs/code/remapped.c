// Other code comes to the same address: by munmap and mmap, by a file mapped over it, and by
// mremap.
// check: -f call_it => calls=40 mnemonic:bswap=180
// check fast: => function:call_it=160
#include "../generate.h"

static void *sealed(void *place, int version)
{
    void *code = mmap(place, PAGE, RW,
                      MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    REQUIRE(code != MAP_FAILED);
    generate(code, version);
    mprotect(code, PAGE, RX);
    return code;
}

int main(void)
{
    void *code = sealed(NULL, 0);
    for (int version = 0; version < VERSIONS; version++) {
        munmap(code, PAGE);
        REQUIRE(call_it(sealed(code, version)) == version);

        int fd = generate_file(VERSIONS - 1 - version);
        REQUIRE(mmap(code, PAGE, RX, MAP_PRIVATE | MAP_FIXED, fd, 0) == code);
        close(fd);
        REQUIRE(call_it(code) == VERSIONS - 1 - version);

        void *elsewhere = sealed(NULL, version);
        REQUIRE(call_it(elsewhere) == version);
        REQUIRE(mremap(elsewhere, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
        REQUIRE(call_it(code) == version);
    }
}
