/* Reads types from DWARF. */
#ifndef SYMBOLS_TYPES_H
#define SYMBOLS_TYPES_H

#include "debug_info.h"
#include "tracer/variables.h"

/* The type that `die` defines. A function's entry defines its own type. */
const struct type *type_defined_by(struct type_store *store, Dwarf_Die *die);
/* The type that `die` has: void if it names none. */
const struct type *type_of_entry(struct type_store *store, Dwarf_Die *die);

#endif
