#include "members.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_VALUES_AT_ONCE = 1 << 16 };

/* A member that waits is a string: this, and its text in base64. No saved string starts so, since
 * a percent sign is followed by digits. */
static const char waiting[] = "%unparsed:";

/* The next of these characters that is outside strings, or the text's end. */
static const char *next_of(const char *text, const char *wanted_or_quote)
{
    for (;; text++) {
        text += strcspn(text, wanted_or_quote);
        if (*text != '"')
            return text;
        do
            text += 1 + strcspn(text + 1, "\"\\");
        while (*text == '\\' && *++text);
        if (!*text)
            return text;
    }
}

/* The end of the array or object that starts here, or NULL if it has none. */
static const char *skip_container(const char *text, size_t *commas)
{
    for (size_t depth = 0; *(text = next_of(text, "\"[]{},")); text++) {
        *commas += *text == ',';
        depth += *text == '[' || *text == '{';
        if ((*text == ']' || *text == '}') && --depth == 0)
            return text + 1;
    }
    return NULL;
}

json_t *members_parse(const char *text, size_t size, json_error_t *cause)
{
    const char *end = text + size;
    g_autoptr(GString) eager = g_string_new(NULL);
    for (const char *next = text; next && *(next = next_of(next, "\":"));) {
        const char *value = next + 1 + strspn(next + 1, " \t\r\n");
        size_t commas = 0;
        next = *value == '[' || *value == '{' ? skip_container(value, &commas) : value;
        if (!next || commas < MOST_VALUES_AT_ONCE)
            continue;
        g_autofree char *encoded = g_base64_encode((const guchar *)value, (gsize)(next - value));
        g_string_append_c(g_string_append_len(eager, text, value - text), '"');
        g_string_append_c(g_string_append(g_string_append(eager, waiting), encoded), '"');
        text = next;
    }
    if (eager->len == 0)
        return json_loadb(text, size, 0, cause);
    g_string_append_len(eager, text, end - text);
    return json_loadb(eager->str, eager->len, 0, cause);
}

json_t *member_of(const json_t *object, const char *name)
{
    json_t *member = json_object_get(object, name);
    const char *string = json_string_value(member);
    if (!string || !g_str_has_prefix(string, waiting))
        return member;
    gsize size = 0;
    g_autofree char *text = g_strdup(string + strlen(waiting));
    if (strlen(text) > 1)
        g_base64_decode_inplace(text, &size);
    text[size] = '\0';
    json_t *parsed = members_parse(text, size, NULL);
    return parsed && json_object_set_new((json_t *)object, name, parsed) == 0 ? parsed : member;
}
