// Cancellation unwinds through a signal frame, from a blocking call and from a busy loop.
// build: -static -fexceptions
// check: -f kernel => calls=2 instructions=64
// check fast: => function:kernel=64
// check fast: -f cancelled => calls=2 function:kernel=64
#include "../kernel.h"

static volatile int waiting;

static void clean_up(UNUSED void *argument)
{
    kernel(10);
}

OPAQUE void wait_for_ever(const void *busily)
{
    if (busily)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (waiting = 1;;)
        if (!busily)
            pause();
}

OPAQUE void *cancelled(void *busily)
{
    pthread_cleanup_push(clean_up, NULL);
    wait_for_ever(busily);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    for (long busily = 0; busily < 2; busily++) {
        void *result;
        waiting = 0;
        pthread_t thread = start_thread(cancelled, (void *)busily);
        while (!waiting)
            usleep(1000);
        pthread_cancel(thread);
        REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
}
