// Variables of every kind, for `print` and `x`.
#include <stdbool.h>
#include <stdint.h>

enum colour { RED, GREEN = 5, BLUE = -1 };

struct point {
    int x, y;
};

typedef struct shape {
    const char *name;
    struct point corners[2];
    enum colour colour;
    unsigned filled : 1;
    int layer : 5;
    union {
        float scale;
        uint32_t bits;
    };
    struct shape *next;
} shape;

int answer = 42;
static short negative = -7;
unsigned char bytes[4] = {1, 200, 'a', 0};
uint64_t big = 0xfedcba9876543210;
double ratio = 0.1;
float halves[3] = {0.5F, 1.5F, -2.5F};
long double wide = 1.25L;
bool flag = true;
char greeting[32] = "hi\t\"you\"\n";
const char *text = "plain text";
int zeros[40] = {1, 2};
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
shape last = {.name = "last"};
shape first = {"first", {{1, 2}, {3, 4}}, GREEN, 1, -3, {2.0F}, &last};
_Thread_local int own = 17;

int inspect(shape *item, int depth, double weight)
{
    struct point local = {depth, -depth};
    return item->corners[1].y + local.x + (int)weight + negative + own;
}

int (*action)(shape *, int, double) = inspect;

int main(void)
{
    return action(&first, 3, 2.5) == 19 ? 0 : 1;
}
