#include "../strategy.h"

static void resume(struct thread *thread)
{
    step_strategy.resume(thread);
}

const struct strategy fast_strategy = {.resume = resume};
