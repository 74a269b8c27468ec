/* The bounds of functions according to .eh_frame, which stripping leaves in place. */
#ifndef SYMBOLS_FRAME_TABLE_H
#define SYMBOLS_FRAME_TABLE_H

#include "object.h"

/* Sets the start and size of the entry that covers `address`. */
bool frame_at(struct object *object, object_address address, struct function *function);
/* The lowest start of an entry that is at least `address`, or UINT64_MAX. */
object_address frame_start_from(struct object *object, object_address address);
void frame_table_free(struct frame_table *table);

#endif
