#include "tracer/choice.h"

#include "tracer/nearest.h"

int choose(const char *kind, const char *name, const void *rows, size_t count, size_t row_size,
           GError **error)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(count, NULL, true);
    for (size_t i = 0; i < count; i++) {
        char *row_name = *(char *const *)((const char *)rows + i * row_size);
        if (g_ascii_strcasecmp(row_name, name) == 0)
            return (int)i;
        g_ptr_array_add(list, row_name);
    }
    const char *const *names = (const char *const *)list->pdata;
    g_auto(GStrv) near = nearest_names(name, names, count, 1);
    g_autofree char *guess = *near ? g_strdup_printf(" (did you mean %s?)", *near) : g_strdup("");
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    fail(error, "there is no %s '%s'%s; choose from %s", kind, name, guess, all);
    return -1;
}
