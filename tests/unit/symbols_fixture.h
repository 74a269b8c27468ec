/* Builds the programs of tests/programs/symbols, and asks binutils about them. */
#ifndef TESTS_SYMBOLS_FIXTURE_H
#define TESTS_SYMBOLS_FIXTURE_H

#include "tracer/symbols.h"

#include <setjmp.h>

#include <cmocka.h>

/* A group's setup and teardown: the tests run in a scratch directory that holds the sources. */
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);

/* Runs a shell command that must succeed. The caller frees its output, which is trimmed. */
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define shell(...) g_free(shell_output(__VA_ARGS__))
void skip_without(const char *program);

/* The object lives until the group ends. */
struct object *open_object(const char *path);
object_address address_by_nm(const char *path, const char *symbol);
/* The number of the line of `source` that contains `text`. */
unsigned line_with(const char *source, const char *text);

/* The function's name, or "" if there is none. */
const char *name_at(struct object *object, object_address address);
/* `names` are those of the matches in alphabetical order, with "; " between them. */
void assert_matches(struct object *object, const char *pattern, const char *names);

#endif
