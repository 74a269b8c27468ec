/* Decides whether the five bytes of a jump can be written over the code at a hook. They can if
 * control never arrives in the middle of them. When in doubt, they cannot. */
#ifndef FAST_PATCH_SAFETY_H
#define FAST_PATCH_SAFETY_H

#include "../space.h"

/* `hooks` holds program addresses in ascending order. */
bool can_all_be_patched(const struct space *space, const GArray *hooks);

#endif
