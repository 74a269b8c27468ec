/* Finds the text that a profile's lines were compiled from, and notices if it has changed. */
#include "tracer/listing.h"

#include <string.h>
#include <sys/stat.h>

struct source_finder {
    char *const *directories;
    GHashTable *files; /* struct source_file, by profile_source */
};

struct source_file {
    struct source_text text;
    char *path, *problem;
    char *contents; /* which the lines point into */
};

static void free_file(void *data)
{
    struct source_file *file = data;
    g_free(file->text.lines);
    g_free(file->path);
    g_free(file->problem);
    g_free(file->contents);
    g_free(file);
}

struct source_finder *source_finder_new(char *const *directories)
{
    struct source_finder *finder = g_new(struct source_finder, 1);
    finder->directories = directories;
    finder->files = g_hash_table_new_full(NULL, NULL, NULL, free_file);
    return finder;
}

void source_finder_free(struct source_finder *finder)
{
    g_hash_table_unref(finder->files);
    g_free(finder);
}

/* Under each directory the whole path and then ever less of it; last, the path itself. */
static GPtrArray *candidates_for(const struct source_finder *finder, const char *path)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    for (char *const *directory = finder->directories; directory && *directory; directory++)
        for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/'))
            g_ptr_array_add(candidates, g_build_filename(*directory, rest, NULL));
    g_ptr_array_add(candidates, g_strdup(path));
    return candidates;
}

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* With plain line ends and no byte order mark. `path` has passed source_digest's checks. */
static char *read_plain_text(const char *path)
{
    struct stat status;
    char *text = NULL;
    size_t size = 0;
    if (stat(path, &status) != 0 || status.st_size == 0 ||
        !g_file_get_contents(path, &text, &size, NULL))
        return g_strdup("");
    char *out = text;
    for (size_t i = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0; i < size;
         i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            *out++ = text[i] == '\r' ? '\n' : text[i] ? text[i] : ' ';
    *out = '\0';
    return text;
}

/* Another checkout or editor may have saved the same lines in another way. */
static bool is_variant_of(const char *plain, const char *digest)
{
    enum { CRLF = 1, MARK = 2, FINAL_NEWLINE = 4, VARIANTS = 8 };
    g_auto(GStrv) lines = g_strsplit(plain, "\n", 0);
    guint count = g_strv_length(lines);
    if (count > 0 && !*lines[count - 1])
        g_clear_pointer(&lines[count - 1], g_free);
    for (int variant = 0; variant < VARIANTS; variant++) {
        const char *end = variant & CRLF ? "\r\n" : "\n";
        g_autofree char *body = g_strjoinv(end, lines);
        g_autofree char *text = g_strconcat(variant & MARK ? byte_order_mark : "", body,
                                            variant & FINAL_NEWLINE ? end : "", NULL);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
        if (strcmp(sum, digest) == 0)
            return true;
    }
    return false;
}

enum likeness { ABSENT, DIFFERENT, NEWER_THAN_PROGRAM, SAME };

static enum likeness likeness_of(const char *path, const struct profile_source *source)
{
    g_autofree char *digest = source_digest(path);
    if (!digest)
        return ABSENT;
    if (!source->sha256)
        return SAME;
    bool as_saved = strcmp(digest, source->sha256) == 0;
    /* The digest of a stale file proves nothing, so the user's word for another copy stands. */
    if (source->stale)
        return as_saved ? NEWER_THAN_PROGRAM : strcmp(path, source->path) == 0 ? DIFFERENT : SAME;
    g_autofree char *plain = as_saved ? NULL : read_plain_text(path);
    return as_saved || is_variant_of(plain, source->sha256) ? SAME : DIFFERENT;
}

static char *describe_problem(enum likeness likeness, const char *path)
{
    switch (likeness) {
    case ABSENT:
        return g_strdup_printf("cannot find or read %s; if it has moved, name the directory that "
                               "holds it with --source-dir",
                               path);
    case DIFFERENT:
        return g_strdup_printf("%s has changed since it was counted, so counts may stand beside "
                               "the wrong lines; rebuild and count again, or name the directory "
                               "of the old version with --source-dir",
                               path);
    case NEWER_THAN_PROGRAM:
        return g_strdup_printf("%s is newer than the program and may have changed; rebuild and "
                               "count again, or name the directory of the compiled version with "
                               "--source-dir",
                               path);
    default:
        return NULL;
    }
}

static void split_lines(struct source_file *file)
{
    GPtrArray *lines = g_ptr_array_new();
    for (char *line = file->contents; *line;) {
        g_ptr_array_add(lines, line);
        line = strchrnul(line, '\n');
        if (*line)
            *line++ = '\0';
    }
    file->text.line_count = lines->len;
    file->text.lines = (char **)g_ptr_array_free(lines, false);
}

static struct source_file *find_file(const struct source_finder *finder,
                                     const struct profile_source *source)
{
    g_autoptr(GPtrArray) candidates = candidates_for(finder, source->path);
    enum likeness best = ABSENT;
    const char *path = source->path;
    for (guint i = 0; i < candidates->len && best != SAME; i++) {
        enum likeness likeness = likeness_of(candidates->pdata[i], source);
        if (likeness > best) {
            best = likeness;
            path = candidates->pdata[i];
        }
    }

    struct source_file *file = g_new0(struct source_file, 1);
    file->text.path = file->path = g_strdup(path);
    file->text.problem = file->problem = describe_problem(best, path);
    file->text.state = best == SAME     ? SOURCE_FOUND
                       : best == ABSENT ? SOURCE_MISSING
                                        : SOURCE_CHANGED;
    if (best != ABSENT) {
        file->contents = read_plain_text(path);
        split_lines(file);
    }
    return file;
}

const struct source_text *source_finder_read(struct source_finder *finder,
                                             const struct profile_source *source)
{
    struct source_file *file = g_hash_table_lookup(finder->files, source);
    if (!file) {
        file = find_file(finder, source);
        g_hash_table_insert(finder->files, (void *)source, file);
    }
    return &file->text;
}
