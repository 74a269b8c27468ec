/* The names of output files, which can differ for each process of a parallel job. */
#include "cli.h"

#include "tracer/files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `*at` is at the q of %q{VARIABLE}, and is left at the closing brace. */
static bool append_variable(GString *name, const char *pattern, const char **at, GError **error)
{
    const char *end = strchr(*at, '}');
    if ((*at)[1] != '{' || !end)
        return fail(error, "-o %s: write %%q with a variable's name, as in %%q{RANK}", pattern);
    g_autofree char *variable = g_strndup(*at + 2, (size_t)(end - *at - 2));
    const char *value = g_getenv(variable);
    if (!value)
        return fail(error, "-o %s: the environment variable %s is not set; set it, or use %%p",
                    pattern, variable);
    g_string_append(name, value);
    *at = end;
    return true;
}

char *output_name(const char *pattern, pid_t pid, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            g_string_append_c(name, *at);
        } else if (*at == 'p') {
            g_string_append_printf(name, "%d", pid);
        } else if (*at == 'h') {
            g_string_append(name, g_get_host_name());
        } else if (*at != 'q') {
            fail(error, "-o %s: only p, h and q{VARIABLE} can follow %%; write %%%% for the sign",
                 pattern);
            return NULL;
        } else if (!append_variable(name, pattern, &at, error)) {
            return NULL;
        }
    }
    return g_strdup(name->str);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool output_check(const char *pattern, const char *program, GError **error)
{
    /* The program has no id yet, and ours serves as well. */
    g_autofree char *path = output_name(pattern, getpid(), error);
    if (!path)
        return false;
    g_autofree char *program_path = program ? g_find_program_in_path(program) : NULL;
    if (program_path && is_same_file(path, program_path))
        return fail(error, "-o %s would replace the program itself; choose another name", path);
    return file_check_writable(path, error);
}
