// Code that is never writable where it runs changes all the same: through a second mapping, by a
// write to its file, under a private mapping of that file, and as System V shared memory.
// check: -f call_it => calls=40 mnemonic:bswap=180
// check fast: => function:call_it=160
#include "../generate.h"
#include <sys/shm.h>

static void through_alias(void *writable, const void *code)
{
    for (int version = 0; version < VERSIONS; version++) {
        generate(writable, version);
        REQUIRE(call_it(code) == version);
    }
}

int main(void)
{
    int fd = generate_file(0);
    void *writable = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    void *code = mmap(NULL, PAGE, RX, MAP_SHARED, fd, 0);
    through_alias(writable, code);
    through_alias(writable, mmap(NULL, PAGE, RX, MAP_PRIVATE, fd, 0));

    munmap(writable, PAGE);
    for (int version = 0; version < VERSIONS; version++) {
        char page[PAGE] = {0};
        generate(page, version);
        REQUIRE(pwrite(fd, page, PAGE, 0) == PAGE && call_it(code) == version);
    }

    int segment = shmget(IPC_PRIVATE, PAGE, 0700);
    writable = shmat(segment, NULL, 0);
    code = shmat(segment, NULL, SHM_RDONLY | SHM_EXEC);
    shmctl(segment, IPC_RMID, NULL);
    through_alias(writable, code);
}
