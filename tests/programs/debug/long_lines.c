// Lines that take far too long to be single-stepped.
volatile long sink;

static void tick(void)
{
    sink++;
}

static long branch_out(long depth)
{
    return depth ? branch_out(depth - 1) + branch_out(depth - 1) : 1;
}

int main(void)
{
    // clang-format off
    for (long i = 0; i < 20000000; i++) sink += i;
    for (long i = 0; i < 20000000; i++) tick();
    // clang-format on
    sink = branch_out(24);
    return 0;
}
