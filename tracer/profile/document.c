#include "document.h"
#include "members.h"

#include "tracer/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SIZE = PROFILE_MAX_MIB << 20 };

const char *const run_ending_names[] = {
    [RUN_UNFINISHED] = "unfinished", [RUN_EXITED] = "exited", [RUN_KILLED] = "killed"};

json_t *document_text(const char *raw)
{
    if (!raw)
        return json_null();
    g_autofree char *text = g_uri_escape_string(raw, " !\"#$&'()*+,/:;<=>?@[\\]^`{|}", true);
    return json_string(text);
}

char *document_raw_text(const json_t *text)
{
    return g_uri_unescape_string(json_string_value(text), NULL);
}

bool document_damaged(const char *path, const char *part, GError **error)
{
    return fail(error, "the profile %s is damaged (in its %s); save it again with optally -o", path,
                part);
}

static bool too_large(const char *path, GError **error)
{
    return fail(error,
                "%s is over the %d MiB that a profile may have; count less of the program, with -f "
                "or --no-children",
                path, PROFILE_MAX_MIB);
}

static bool foreign(const char *path, GError **error)
{
    return fail(error, "%s is not an optally profile; make one with: optally -o FILE PROGRAM",
                path);
}

static bool cannot_read(const char *path, GError **error)
{
    return fail(error, "cannot read the profile %s: %s; name a file that optally -o has saved",
                path, g_strerror(errno));
}

static const char *skip_byte_order_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

static bool may_be_json_object(const char *text)
{
    text = skip_byte_order_mark(text);
    return text[strspn(text, " \t\r\n")] == '{';
}

/* Reads in pieces, to give up early on a pipe or a device that holds something else. */
static bool read_stream(FILE *file, const char *path, GString *text, GError **error)
{
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size > MAX_SIZE)
        return too_large(path, error);
    char piece[1 << 16];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;) {
        g_string_append_len(text, piece, (gssize)size);
        if (text->len == size && !may_be_json_object(text->str))
            return foreign(path, error);
        if (text->len > MAX_SIZE)
            return too_large(path, error);
    }
    if (ferror(file))
        return cannot_read(path, error);
    if (text->len == 0)
        return fail(error, "the profile %s is empty; save it again with optally -o", path);
    return true;
}

static bool read_file(const char *path, GString *text, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return cannot_read(path, error);
    bool ok = read_stream(file, path, text, error);
    (void)fclose(file);
    return ok;
}

static bool check_identity(const json_t *document, const char *path, GError **error)
{
    if (g_strcmp0(json_string_value(json_object_get(document, "format")), PROFILE_FORMAT) != 0)
        return foreign(path, error);
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > PROFILE_VERSION)
        return fail(error,
                    "the profile %s has format version %lld, and this optally reads up to version "
                    "%d; use a newer optally",
                    path, version, PROFILE_VERSION);
    return version >= 1 || document_damaged(path, "version", error);
}

static bool names_format(const GString *text)
{
    return strstr(text->str, "\"" PROFILE_FORMAT "\"") != NULL;
}

bool profile_is_saved_in(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    return S_ISFIFO(status.st_mode) ||
           (S_ISREG(status.st_mode) && read_file(path, text, NULL) && names_format(text));
}

static json_t *parse(const GString *text, const char *path, GError **error)
{
    /* Parsing somebody else's large JSON file would take many times its size in memory. */
    if (!names_format(text)) {
        if (strstr(text->str, "\"totals\"") && strstr(text->str, "\"rows\""))
            fail(error, "%s is a report, not a profile; make one with: optally -o FILE PROGRAM",
                 path);
        else
            foreign(path, error);
        return NULL;
    }
    const char *start = skip_byte_order_mark(text->str);
    json_error_t cause;
    json_t *document = members_parse(start, text->len - (size_t)(start - text->str), &cause);
    if (!document && json_error_code(&cause) == json_error_premature_end_of_input)
        fail(error, "the profile %s is truncated; copy it whole, or save it again with optally -o",
             path);
    else if (!document)
        fail(error,
             "the profile %s is damaged or truncated (line %d: %s); save it again with "
             "optally -o",
             path, cause.line, cause.text);
    return document;
}

json_t *document_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *document = read_file(path, text, error) ? parse(text, path, error) : NULL;
    return document && check_identity(document, path, error) ? json_incref(document) : NULL;
}

static int append_piece(const char *piece, size_t size, void *text)
{
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

/* Jansson checks and escapes a string character by character, and a profile is mostly base64. Each
 * member is freed once it is in the text. */
static void append_json(GString *text, json_t *value)
{
    const char *string = json_string_value(value);
    const char *separator = "";
    const char *key;
    size_t index;
    json_t *part;
    if (string && !strpbrk(string, "\"\\")) {
        g_string_append_c(g_string_append(g_string_append_c(text, '"'), string), '"');
    } else if (json_is_object(value)) {
        g_string_append_c(text, '{');
        json_object_foreach(value, key, part) {
            g_string_append_printf(text, "%s\"%s\":", separator, key);
            append_json(text, part);
            json_object_set_new(value, key, json_null());
            separator = ",";
        }
        g_string_append_c(text, '}');
    } else if (json_is_array(value)) {
        g_string_append_c(text, '[');
        json_array_foreach(value, index, part)
            append_json(g_string_append(text, index ? "," : ""), part);
        g_string_append_c(text, ']');
    } else {
        json_dump_callback(value, append_piece, text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    }
}

bool document_write(json_t *document, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_json(text, document);
    g_string_append_c(text, '\n');
    if (text->len > MAX_SIZE)
        return too_large(path, error);
    return file_replace(path, text->str, text->len, error);
}
