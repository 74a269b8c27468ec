/* From a name to addresses. */
#ifndef SYMBOLS_MATCH_H
#define SYMBOLS_MATCH_H

#include "symbol_table.h"

/* The symbols of any kind that have this very name, mangled or as shown: a GArray of struct
 * symbol. */
GArray *symbols_named(struct object *object, const char *name);
/* Reads a name like `gzip+0x3a40`, if it is about this object. */
bool parse_offset_name(const struct object *object, const char *name, object_address *address);

#endif
