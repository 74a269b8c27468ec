// A child cannot take over a cache if it has inherited memory in any of that cache's places. The
// parent takes each such place in turn; its children must find their memory and no new descriptor.
// check fast: -f kernel => calls=8 instructions=256 .cache.builds>2
#include "../kernel.h"

enum { ROUNDS = 4 };

/* The start of the tracer's mapping of this number, in a ring; NULL if there is none. */
static char *find_cache(int number)
{
    char *starts[64], line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (count < 64 && fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:optally"))
            starts[count++] = (char *)strtoul(line, NULL, 16); // NOLINT(performance-no-int-to-ptr)
    fclose(maps);
    return count ? starts[number % count] : NULL;
}

static void run_child(const char *taken)
{
    int next_descriptor = dup(0);
    close(next_descriptor);
    pid_t pid = fork();
    if (pid == 0)
        _exit(kernel(10) != 55 || dup(0) != next_descriptor ||
              (taken && strcmp(taken, "ours") != 0));
    REQUIRE(reap(pid) == 0);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        run_child(NULL);
        char *place = find_cache(round);
        char *taken =
            mmap(place, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
        REQUIRE(taken != MAP_FAILED);
        memcpy(taken, "ours", sizeof "ours");
        run_child(taken);
        munmap(taken, PAGE);
    }
}
