#include "register_pass.h"

/* Departures and lookups restore what is borrowed by themselves. */
static uint16_t needed_by(const struct path *path, const struct path_step *step)
{
    const struct instruction_form *form = step->form;
    if (!form)
        return LOOKUP_REGISTERS;
    bool links_out = (form->flow == FLOW_CONDITIONAL || form->flow == FLOW_LOOP) &&
                     path->blocks[step->block].counting != COUNTS_DEPARTURES;
    return links_out || form->repeats ? LOOKUP_REGISTERS : form->gprs_used & LOOKUP_REGISTERS;
}

void place_restores(struct path *path)
{
    path->untouched = LOOKUP_REGISTERS;
    for (struct path_step *step = path->steps; step < path->steps + path->step_count; step++) {
        step->restores = needed_by(path, step);
        path->untouched &= ~step->restores;
        /* Nothing should come between a compare and its branch. */
        if (step > path->steps && step->form && step->form->flow == FLOW_CONDITIONAL)
            step[-1].restores |= step->restores;
    }
}

void place_restores_in_graph(struct path *path)
{
    for (struct path_step *step = path->steps; step < path->steps + path->step_count; step++) {
        bool links_out = step->form->flow == FLOW_CALL && path->blocks[step->block].calls;
        step->restores = links_out || step->form->repeats
                             ? LOOKUP_REGISTERS
                             : step->form->gprs_used & LOOKUP_REGISTERS;
    }
}
