// Names its generated function, of 3 bswaps, a mov and a ret, and prints the path of the map.
#include "../generate.h"

#include <stdio.h>

int main(void)
{
    void *code = mmap(NULL, PAGE, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    generate(code, 3);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    REQUIRE(map);
    fprintf(map, "%lx 40 JS:*hot app.js:12\n", (unsigned long)code);
    fclose(map);
    REQUIRE(call_it(code) == 3);
    puts(path);
}
