/* What every module shares: the kinds of address and the error convention.
 *
 * A function that can fail takes a GError ** last and returns false or NULL. The message says what
 * failed, on what, and what to do; only the command line and the debugger print it. */
#ifndef TRACER_BASE_H
#define TRACER_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each kind of address is a 64-bit enumeration, so that the compiler warns where one is assigned
 * to, passed as or compared with another. Adding or subtracting a bias converts between them. */

/* An address as the traced program knows it. Never a pointer of ours. */
typedef enum { PROGRAM_ADDRESS_MAX = UINT64_MAX } program_address;
/* An address as the object's file has it and objdump prints it: without the load bias. */
typedef enum { OBJECT_ADDRESS_MAX = UINT64_MAX } object_address;
/* An address in the traced program that holds our code or data, and that it must never see. */
typedef enum { CACHE_ADDRESS_MAX = UINT64_MAX } cache_address;

/* For sorting: negative, zero or positive. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* To a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

/* The next element of a fixed array, of which `count` are in use. It must have room. */
#define NEXT_IN(array, count)                                                                      \
    (*({                                                                                           \
        g_assert((count) < G_N_ELEMENTS(array));                                                   \
        &(array)[(count)++];                                                                       \
    }))

/* An error's code is the exit status that it leads to. */
enum optally_error { ERROR_FAILED = 125, ERROR_CANNOT_RUN = 126, ERROR_NOT_FOUND = 127 };

#define OPTALLY_ERROR (optally_error_quark())
GQuark optally_error_quark(void);

/* Sets an ERROR_FAILED error and returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds copies of the NULL-terminated words. GLib has this only from 2.70 on. */
void strv_builder_add_all(GStrvBuilder *builder, char *const *words);

#endif
