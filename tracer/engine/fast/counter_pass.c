#include "counter_pass.h"

static bool ends_segment(const struct path *path, size_t step)
{
    size_t block = path->steps[step].block;
    return step + 1 == path->step_count ||
           (path->steps[step + 1].block != block && block_can_depart(&path->blocks[block]));
}

static struct path_step *find_step(struct path_step *first, const struct path_step *last,
                                   bool (*is_wanted)(const struct instruction_form *))
{
    for (struct path_step *step = first; step <= last; step++)
        if (step->form && is_wanted(step->form))
            return step;
    return NULL;
}

static bool overwrites_flags(const struct instruction_form *form)
{
    return form->overwrites_flags;
}

static bool borrows_rcx(const struct instruction_form *form)
{
    return is_indirect(form->flow) || form->flow == FLOW_SYSCALL;
}

static void place_in_segment(const struct path *path, struct path_step *first,
                             const struct path_step *last)
{
    struct path_step *step = find_step(first, last, safely_overwrites_flags);
    if (!step && path->is_hot)
        step = find_step(first, last, overwrites_flags);
    if (step)
        step->raising = RAISE_OVER_FLAGS;
    else if ((step = find_step(first, last, borrows_rcx)))
        step->raising = RAISE_IN_BRANCH;
    else
        first->raising = RAISE_CAREFULLY;
}

/* Those on the path come first, so that a mark needs only say how many have been raised. */
void place_counters(struct path *path)
{
    for (size_t first = 0, last = 0; last < path->step_count; last++) {
        if (!ends_segment(path, last))
            continue;
        struct block *block = &path->blocks[path->steps[last].block];
        if (block->counting != COUNTS_DEPARTURES) {
            place_in_segment(path, &path->steps[first], &path->steps[last]);
            block->counting = COUNTS_RUNS;
            block->counter = (uint8_t)path->counter_count++;
        }
        first = last + 1;
    }
    for (struct block *block = path->blocks; block < path->blocks + path->block_count; block++)
        if (block->counting == COUNTS_DEPARTURES || block->ending == ENDS_REPEATING)
            block->counter = (uint8_t)path->counter_count++;
    const struct instruction_form *last = path->steps[path->step_count - 1].form;
    path->notes_target = last && !path->is_hot && !path->can_change;
    path->counter_count += path->notes_target;
}
