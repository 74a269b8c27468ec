/* Warnings that can only be given once the program has run. */
#ifndef ENGINE_AFTERMATH_H
#define ENGINE_AFTERMATH_H

#include "space.h"

void aftermath_warn(struct engine *engine);

#endif
