// Lines that take far too long to be single-stepped.
volatile long sink;

static void tick(void)
{
    sink++;
}

static long descend(long depth)
{
    return depth ? descend(depth - 1) + 1 : 0;
}

int main(void)
{
    // clang-format off
    for (long i = 0; i < 20000000; i++) sink += i;
    for (long i = 0; i < 20000000; i++) tick();
    // clang-format on
    sink = descend(2000);
    return 0;
}
