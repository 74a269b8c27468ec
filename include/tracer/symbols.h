/* Names for addresses and addresses for names. The only module that reads ELF and DWARF.
 *
 * An object is an executable, a library, the vDSO or a process's generated code. Opening one reads
 * only its headers; symbols and debug information are read when first asked for. Corrupt files give
 * an object with fewer names, never a crash. Returned strings belong to the object and are raw
 * bytes: they need not be UTF-8. */
#ifndef TRACER_SYMBOLS_H
#define TRACER_SYMBOLS_H

#include "tracer/base.h"

#include <sys/types.h>

struct object;

/* Takes over `fd` and closes it: the object holds no descriptor, and outlives its file's deletion.
 * NULL if the file is not 64-bit x86 ELF. */
struct object *object_open(const char *path, int fd);
/* An ELF image copied from memory, which is how the vDSO is read. NULL if it is not ELF. */
struct object *object_from_image(const char *name, const void *image, size_t size);
/* Code that no ELF file backs. Its addresses are the program's, and its names come from
 * /tmp/perf-PID.map when they are first asked for. */
struct object *object_for_generated_code(pid_t pid);
void object_free(struct object *object);

const char *object_path(const struct object *object);
const char *object_name(const struct object *object);     /* the path's last part */
const char *object_build_id(const struct object *object); /* hexadecimal, or NULL */
object_address object_entry(const struct object *object);
/* The address of the byte at `offset` of the file, where an executable mapping starts. */
bool object_address_of_offset(const struct object *object, uint64_t offset,
                              object_address *address);

/* The file's bytes of one executable segment. */
struct code_segment {
    object_address address;
    const uint8_t *bytes;
    size_t size;
};
const struct code_segment *object_code(struct object *object, size_t *count);

struct function {
    const char *name; /* demangled; of aliases, the one that users write */
    object_address start;
    uint64_t size;
};

/* The function around `address`: a symbol, `NAME@plt`, or `OBJECT+0xSTART` from .eh_frame. False
 * where nothing covers it. Names are demangled on demand, so this is cheap in a large object. */
bool object_function_at(struct object *object, object_address address, struct function *function);
/* Whether any symbol or unwind entry starts in [from, to). */
bool object_has_symbol_in(struct object *object, object_address from, object_address to);
/* Any symbol by its exact name, mangled or not: labels and data too. */
bool object_find_symbol(struct object *object, const char *name, object_address *address);

struct function_match {
    struct function function;
    bool is_ifunc; /* `start` is the resolver, which returns the implementation */
};

/* The functions that a -f pattern means, by the rules of docs/scopes.md: a GArray of struct
 * function_match with one entry an address. The caller frees it. */
GArray *object_match_functions(struct object *object, const char *pattern);
/* Whether debug information shows a function of this pattern inlined somewhere. */
bool object_inlines_function(struct object *object, const char *pattern);
/* Up to `most` names of functions in `objects` (struct object *) that are near `pattern`, nearest
 * first. The caller frees it with g_strfreev. */
char **objects_suggest_functions(const GPtrArray *objects, const char *pattern, size_t most);

/* Checks the spelling of a LOC: symbol[+offset], file:line or 0xADDRESS, after an optional OBJECT:
 */
bool location_check(const char *location, GError **error);
/* Where a LOC lies in this object: a GArray of object_address, empty if nowhere. A bare 0xADDRESS
 * means the main program only. Fails if it falls inside an instruction or outside code. */
GArray *object_locate(struct object *object, const char *location, bool is_main_program,
                      GError **error);

struct source_line {
    const char *file; /* absolute where the compiler said so; equal paths are equal pointers */
    uint32_t line;
};

/* The line that `address` was compiled from, the innermost where code was inlined. */
bool object_line_at(struct object *object, object_address address, struct source_line *line);
bool object_has_lines(struct object *object);

#endif
