/* A strategy decides how threads run between stops. The step, fast and timing engines are the
 * three. */
#ifndef CORE_STRATEGY_H
#define CORE_STRATEGY_H

#include "space.h"

struct sleep {
    int64_t until; /* in monotonic microseconds */
    bool is_brief; /* a thread may need the tracer and cannot wake it */
    /* One space may give the tracer a futex to wait for. The others wake it with a SIGCHLD. */
    const struct space *futex_owner;
    _Atomic uint32_t *futex;
};

/* Only `resume` is required. */
struct strategy {
    /* Runs a thread that is between two instructions, and whose hook has had its turn. */
    void (*resume)(struct thread *thread);
    /* Gives a thread that stopped while it ran freely its original state back. */
    void (*settle)(struct thread *thread, const struct stop *stop);
    /* Moves a stopped thread's counts into the profile. */
    void (*collect)(struct thread *thread);
    /* Collects the counts of a thread that leaves its space, and frees what it held. */
    void (*release)(struct thread *thread);
    /* Before the stepper has a thread make a system call. */
    void (*prepare_syscall)(struct thread *thread, const struct system_call *call);
    /* Before the kernel makes a stopped thread's system call, or writes below its rsp. */
    void (*before_kernel_writes)(struct thread *thread);
    /* For a child that has not run yet. */
    void (*fork)(struct space *child, const struct space *parent);
    void (*add_code)(struct space *space, const struct code_range *range);
    void (*forget_code)(struct space *space, struct address_range addresses);
    /* Whether anything of ours is mapped there, and its removal. */
    bool (*occupies)(const struct space *space, struct address_range addresses);
    void (*vacate)(struct thread *thread, struct address_range addresses);
    /* Serves running threads. True if there was anything to do. */
    bool (*poll)(struct space *space);
    /* Told before the tracer sleeps, and may change how it does. */
    void (*doze)(struct space *space, struct sleep *sleep);
    void (*wake)(struct space *space);
    /* Gives the observer what running threads have done so far. */
    void (*deliver_records)(struct space *space);
    /* Called every few milliseconds, to set wait.started of threads whose calls are not seen. */
    void (*date_calls)(struct space *space);
    /* Instructions that ran and have not been collected. */
    uint64_t (*uncollected)(const struct space *space);
    /* Roughly those that ran uncounted since the last call, in threads that were in no region
     * meanwhile. False if it cannot tell. */
    bool (*sample_uncounted)(struct space *space, uint64_t *instructions);
    /* Before the core lifts every patch, for a strategy that cannot mend them one by one. */
    void (*withdraw)(struct thread *thread);
    /* Whether no system call of the space can go unseen, wherever its threads are. */
    bool (*sees_every_syscall)(const struct space *space);
    /* For a thread that has a shadow stack. NULL if the strategy can run one. */
    void (*refuse_shadow_stack)(struct thread *thread, const char *command);
    void (*close)(struct space *space);
    /* Every space has gone. */
    void (*finish)(struct engine *engine);

    bool measures_time; /* so whatever slows the program down falsifies the result */
};

#endif
