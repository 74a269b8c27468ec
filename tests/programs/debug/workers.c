// The first worker spins until the second has passed `report`.
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

atomic_long spins;
static atomic_bool is_done;

__attribute__((noinline)) void report(long number)
{
    is_done = number == 2;
}

static void *spin(void *unused)
{
    while (!is_done)
        spins++;
    return unused;
}

static void *count(void *unused)
{
    while (spins == 0)
        continue;
    report(1);
    report(2);
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, spin, NULL);
    pthread_create(&threads[1], NULL, count, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}
