/* The pass that decides where a path's counters are raised, and numbers them. */
#ifndef FAST_COUNTER_PASS_H
#define FAST_COUNTER_PASS_H

#include "path.h"

/* Segments whose last block already counts its departures get no other counter. */
void place_counters(struct path *path);

#endif
