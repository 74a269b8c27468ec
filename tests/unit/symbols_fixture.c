#include "symbols_fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char *scratch_directory;
static GPtrArray *open_objects;

int enter_scratch_directory(void **state)
{
    (void)state;
    scratch_directory = g_dir_make_tmp("optally-symbols-XXXXXX", NULL);
    open_objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
    shell("cp tests/programs/symbols/* '%s'", scratch_directory);
    return chdir(scratch_directory);
}

int leave_scratch_directory(void **state)
{
    (void)state;
    g_ptr_array_unref(open_objects);
    shell("rm -r '%s'", scratch_directory);
    g_free(scratch_directory);
    return 0;
}

char *shell_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *words[] = {"/bin/sh", "-ec", command, NULL};
    char *output = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, words, NULL, 0, NULL, NULL, &output, NULL, &status, NULL) || status)
        fail_msg("failed: %s", command);
    return g_strstrip(output);
}

void skip_without(const char *program)
{
    char *path = g_find_program_in_path(program);
    if (!path)
        skip();
    g_free(path);
}

struct object *open_object(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    struct object *object = object_open(absolute, open(path, O_RDONLY | O_CLOEXEC));
    assert_non_null(object);
    g_ptr_array_add(open_objects, object);
    return object;
}

object_address address_by_nm(const char *path, const char *symbol)
{
    g_autofree char *text = shell_output("nm %s | awk '$3 == \"%s\" {print $1}'", path, symbol);
    assert_string_not_equal(text, "");
    return strtoull(text, NULL, 16);
}

unsigned line_with(const char *source, const char *text)
{
    g_autofree char *found = shell_output("grep -nF '%s' %s", text, source);
    return (unsigned)strtoul(found, NULL, 10);
}

const char *name_at(struct object *object, object_address address)
{
    struct function function;
    return object_function_at(object, address, &function) ? function.name : "";
}

static int compare_matches(const void *left, const void *right)
{
    return strcmp(((const struct function_match *)left)->function.name,
                  ((const struct function_match *)right)->function.name);
}

void assert_matches(struct object *object, const char *pattern, const char *names)
{
    g_autoptr(GArray) matches = object_match_functions(object, pattern);
    g_array_sort(matches, compare_matches);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < matches->len; i++)
        g_string_append_printf(found, "%s%s", i ? "; " : "",
                               g_array_index(matches, struct function_match, i).function.name);
    if (strcmp(found->str, names) != 0)
        fail_msg("'%s' matches '%s', not '%s'", pattern, found->str, names);
}
