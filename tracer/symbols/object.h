/* What the files of this module know of an object. Each part is read when it is first needed. */
#ifndef SYMBOLS_OBJECT_H
#define SYMBOLS_OBJECT_H

#include "image.h"
#include "tracer/symbols.h"

struct object {
    char *path;
    struct image *image;       /* NULL for generated code */
    struct perf_map *perf_map; /* only for generated code */
    GArray *code;              /* struct code_segment */
    bool is_go;
    GStringChunk *strings; /* whatever is handed out */

    bool sought_debug_image;
    struct image *debug_image;
    struct symbol_tables *symbol_tables;
    struct function_index *function_index;
    struct frame_table *frame_table;
    GHashTable *plt_slots;
    GHashTable *made_names; /* of stubs and nameless functions, by address */
    struct debug_info *debug_info;
};

/* The separate debug file, by build ID or debug link, or NULL. */
struct image *object_debug_image(struct object *object);
/* The bytes from `address` to the end of its executable segment; empty if it is in none. */
struct span object_code_at(const struct object *object, object_address address);
/* A copy of `text` that lives as long as the object. Equal texts give equal pointers. */
const char *object_keep(struct object *object, const char *text);
/* Whether the OBJECT of `OBJECT:NAME` means this object. */
bool object_is_called(const struct object *object, const char *qualifier);
/* Whether decoding from the start of the function around `address` arrives at it. */
bool object_starts_instruction(struct object *object, object_address address);

/* How many of the sorted elements, each of which begins with an address, begin at or below it. */
size_t count_at_or_below(const GArray *sorted, object_address address);
/* Orders such elements. */
int compare_addresses(const void *left, const void *right);

#endif
