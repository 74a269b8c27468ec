// Writable code is replaced by the kernel, by another thread and by another process, and a forked
// child's own version does not become its parent's: 5 * 45 bswaps.
// check: -f call_it => calls=50 mnemonic:bswap=225
// check fast: => function:call_it=200
#include "../generate.h"

static void *private_code, *shared_code;
static int version;

static void *replace(void *unused)
{
    generate(private_code, version);
    return unused;
}

int main(void)
{
    private_code = map_anonymous(PAGE, RWX, MAP_PRIVATE);
    shared_code = map_anonymous(PAGE, RWX, MAP_SHARED);
    for (version = 0; version < VERSIONS; version++) {
        int mirrored = VERSIONS - 1 - version;
        REQUIRE(pread(generate_file(mirrored), private_code, PAGE, 0) == PAGE);
        REQUIRE(call_it(private_code) == mirrored);

        run_threads(1, replace);
        REQUIRE(call_it(private_code) == version);

        pid_t pid = fork();
        if (pid == 0) {
            generate(shared_code, version);
            generate(private_code, mirrored);
            _exit(call_it(private_code));
        }
        REQUIRE(reap(pid) == mirrored);
        REQUIRE(call_it(shared_code) == version && call_it(private_code) == version);
    }
}
