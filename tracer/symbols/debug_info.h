/* An object's DWARF: where it is, its units, and the scopes in them. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include "object.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Real code nests far less deeply; corrupt data could otherwise exhaust the stack. */
enum { DEEPEST_SCOPE = 400 };

struct unit {
    Dwarf_Die die;   /* has the ranges and the line table */
    Dwarf_Die scope; /* where the last search for an address ended, or zero */
};

/* The file that holds the object's DWARF, or NULL. Reads none of it. */
struct image *dwarf_image(struct object *object);
/* Whether the section `.debug_NAME` holds `text`. Decompresses only that section. */
bool dwarf_section_contains(struct image *image, const char *name, const char *text);

/* The units that have code: a GArray of struct unit, the object's own. */
GArray *units_of(struct object *object);
struct unit *unit_at(struct object *object, object_address address);
/* The root of the unit's entries, which a split unit has in its .dwo file. */
Dwarf_Die unit_root(const struct unit *unit);
/* The path that is shown for a file of the unit's line table. NULL stays NULL. */
const char *unit_file(struct object *object, struct unit *unit, const char *name);
void debug_info_free(struct debug_info *info);

/* The function around `address`, then each call inlined there, outermost first: a GArray of
 * Dwarf_Die. */
GArray *scopes_at(struct unit *unit, object_address address);
/* The file and line that two attributes of `die` give, such as DW_AT_call_file and _line. */
struct source_line die_source_line(struct object *object, Dwarf_Die *die, unsigned file_attribute,
                                   unsigned line_attribute);

/* Adds the places where the code of a line starts to a GArray of object_address. */
void add_line_addresses(struct object *object, const char *file, uint32_t line, GArray *addresses);

#endif
