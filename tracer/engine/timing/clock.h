/* The time-stamp counter, as optally itself sees it. */
#ifndef TIMING_CLOCK_H
#define TIMING_CLOCK_H

#include "measurements.h"

uint64_t clock_ticks(void);
bool clock_is_usable(void);
struct clock_reading clock_read(void);

#endif
