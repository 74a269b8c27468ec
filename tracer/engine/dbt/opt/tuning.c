#include "tuning.h"

const struct tuning *tuning_for(const struct observer *observer)
{
    static const struct tuning counting = {.hot_runs = 8000,
                                           .very_hot_runs = 100000,
                                           .most_cloned = 400,
                                           .most_inlined = 100,
                                           .most_in_tail = 50,
                                           .most_unrolled = 32,
                                           .turns_worth_unrolling = 16};
    /* Each way out of a superblock is another record, which the cache model has to foresee. */
    static const struct tuning with_addresses = {.hot_runs = 2000,
                                                 .very_hot_runs = 16000,
                                                 .most_cloned = 800,
                                                 .most_inlined = 200,
                                                 .most_in_tail = 50,
                                                 .most_unrolled = 32,
                                                 .turns_worth_unrolling = 16};
    static const struct tuning without_addresses = {.hot_runs = 4000,
                                                    .very_hot_runs = 16000,
                                                    .most_cloned = 800,
                                                    .most_inlined = 200,
                                                    .most_in_tail = 150,
                                                    .most_unrolled = 100,
                                                    .turns_worth_unrolling = 3};
    return !observer ? &counting : observer->wants_addresses ? &with_addresses : &without_addresses;
}
