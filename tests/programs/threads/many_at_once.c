// 300 threads are alive at the same time.
// check: -f kernel => calls=600 instructions=3000
// check fast: => function:kernel=3000
#include "../kernel.h"

enum { THREADS = 300 };
static pthread_barrier_t all_started;

static void *work(void *unused)
{
    kernel(1);
    pthread_barrier_wait(&all_started);
    kernel(1);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
