#include "../strategy.h"

static void resume(struct thread *thread)
{
    step_strategy.resume(thread);
}

const struct strategy timing_strategy = {.resume = resume};
