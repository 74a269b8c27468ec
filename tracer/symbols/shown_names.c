/* Compares names that are demangled already, as a saved profile has them. */
#include "names.h"
#include "pattern.h"

/* Stricter than -f, since the language is not known: Go has functions such as `main.clone`. */
static const char clone_suffixes[] =
    "( \\[clone [^]]*\\]|\\.cold(\\.\\d+)?|\\.localalias(\\.\\d+)?|::h[0-9a-f]{16}"
    "|\\.(constprop|isra|part|lto_priv|clone|llvm|__uniq|specialized)\\.\\d+(\\.\\d+)*)+$";

/* gcc numbers nested and contained procedures, and LLVM the statics of one name. */
static void drop_serial_number(char *name)
{
    char *dot = strchr(name, '.');
    if (dot && dot > name && dot[1] && dot[1 + strspn(dot + 1, G_CSET_DIGITS)] == '\0')
        *dot = '\0';
}

char *function_family(const char *shown)
{
    static GRegex *suffixes;
    if (!strchr(shown, '.') && !strstr(shown, "::h"))
        return g_strdup(shown);
    if (!suffixes)
        suffixes = g_regex_new(clone_suffixes, G_REGEX_RAW, 0, NULL);
    char *family = g_regex_replace_literal(suffixes, shown, -1, 0, "", 0, NULL);
    if (!family || !*family) {
        g_free(family);
        return g_strdup(shown);
    }
    drop_serial_number(family);
    return family;
}

/* The parenthesis that opens a C++ function's parameters, or else the name's end. */
static char *parameters_of(char *name)
{
    char *close = strrchr(name, ')');
    if (close && !strpbrk(close, ".:>}")) {
        int depth = 0;
        for (char *at = close; at > name; at--) {
            depth += (*at == ')') - (*at == '(');
            if (depth == 0)
                return at;
        }
    }
    return name + strlen(name);
}

char *function_bare_name(const char *shown)
{
    char *family = function_family(shown);
    *parameters_of(family) = '\0';
    return family;
}

/* The instance of a template is shown with its return type. */
static const char *without_return_type(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && !g_str_has_prefix(at, "operator"); at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (*at == ' ' && depth == 0)
            start = at + 1;
    }
    return start;
}

static bool matches_family(const struct pattern *pattern, char *family)
{
    char *open = parameters_of(family);
    g_autofree char *parameters = g_strdup(open);
    *open = '\0';
    return pattern_matches_parts(pattern, without_return_type(family), parameters);
}

bool function_is_called(const char *shown, const char *path, const char *pattern)
{
    struct object stand_in = {.path = (char *)path};
    pattern = without_own_qualifier(&stand_in, pattern);
    g_autofree char *demangled = demangle(pattern, NAME_FULL);
    if (strcmp(demangled ? demangled : pattern, shown) == 0)
        return true;
    struct pattern *prepared = pattern_new(&stand_in, demangled ? demangled : pattern);
    g_autofree char *family = function_family(shown);
    bool found = pattern_matches_name(prepared, shown) || pattern_matches_name(prepared, family) ||
                 matches_family(prepared, family);
    pattern_free(prepared);
    return found;
}
