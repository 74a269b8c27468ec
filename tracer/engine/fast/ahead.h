/* Translates what the program is likely to need next, while it runs. */
#ifndef FAST_AHEAD_H
#define FAST_AHEAD_H

#include "translate.h"

/* Notes that the program has just reached this fragment for the first time. */
void ahead_start_from(struct cache *cache, struct fragment *fragment);
/* Does a few microseconds of that work. False if there is none. */
bool ahead_work(struct cache *cache);

#endif
