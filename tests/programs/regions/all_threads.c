// A pool that waits between jobs, blocked or spinning, is counted only while a region is open.
// Each of the 3 calls holds 32 of its own and 62 from each of the 2 workers.
// check: -f region => calls=3 function:kernel=96
// check: -f region --all-threads => calls=3 function:kernel=468
// check: -f region --all-threads --skip 1 --calls 1 => calls=1 function:kernel=156
// check: --start region --stop outside --all-threads => calls=3 function:kernel=468
#include "../kernel.h"
#include <semaphore.h>
#include <stdatomic.h>

static sem_t posted, done;
static atomic_long spinner_job, sleeper_job;

static void *spin_for_jobs(void *unused)
{
    for (;;) {
        long turns = atomic_exchange(&spinner_job, 0);
        if (turns) {
            kernel(turns);
            sem_post(&done);
        }
    }
    return unused;
}

static void *sleep_for_jobs(void *unused)
{
    while (sem_wait(&posted) == 0) {
        kernel(sleeper_job);
        sem_post(&done);
    }
    return unused;
}

static void share_out(long turns)
{
    spinner_job = sleeper_job = turns;
    sem_post(&posted);
    sem_wait(&done);
    sem_wait(&done);
}

OPAQUE void region(void)
{
    share_out(20);
    kernel(10);
}

OPAQUE void outside(void)
{
    share_out(1000);
}

int main(void)
{
    sem_init(&posted, 0, 0);
    sem_init(&done, 0, 0);
    start_thread(spin_for_jobs, NULL);
    start_thread(sleep_for_jobs, NULL);
    share_out(1000);
    for (int i = 0; i < 3; i++) {
        region();
        outside();
    }
}
