/* Selects forms by globs over their spellings. */
#include "spelling.h"
#include "tracer/nearest.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_SUGGESTIONS = 5 };

struct pattern {
    char *glob;
    /* A wildcard keeps to the usual names if it can: `*q` is not meant for every 64-bit add. */
    bool usual_only;
};

struct mnemonic_filter {
    struct pattern *patterns;
    size_t count;
    GHashTable *verdicts; /* form to whether it matches */
};

static bool any_matches(const char *glob, const GPtrArray *names)
{
    for (size_t i = 0; i < names->len; i++)
        if (fnmatch(glob, names->pdata[i], 0) == 0)
            return true;
    return false;
}

static bool pattern_matches(const struct pattern *pattern, const struct spellings *spellings)
{
    return any_matches(pattern->glob, spellings->usual) ||
           (!pattern->usual_only && any_matches(pattern->glob, spellings->others));
}

/* Lower case, with single spaces between a prefix and its instruction. */
static char *normalise(const char *glob)
{
    GString *text = g_string_new(NULL);
    for (const char *at = glob; *at; at++) {
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, g_ascii_tolower(*at));
        else if (!g_ascii_isspace(at[1]))
            g_string_append_c(text, ' ');
    }
    return g_strstrip(g_string_free(text, false));
}

static bool refuse(const char *glob, const GPtrArray *names, GError **error)
{
    /* `stem*` is compared with the names cut to the same shape. */
    size_t stem = strcspn(glob, "*");
    bool is_prefix = stem > 0 && strcmp(glob + stem, "*") == 0;
    g_autoptr(GPtrArray) shaped = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_ptr_array_add(shaped,
                        is_prefix ? g_strdup_printf("%.*s*", (int)stem, name) : g_strdup(name));
    }
    g_auto(GStrv) near =
        nearest_names(glob, (const char *const *)shaped->pdata, shaped->len, MOST_SUGGESTIONS);
    if (!near[0])
        return fail(error, "no mnemonic matches '%s'; --by mnemonic lists those that ran", glob);
    g_autofree char *list = g_strjoinv(", ", near);
    return fail(error, "no mnemonic matches '%s'; did you mean %s?", glob, list);
}

struct mnemonic_filter *mnemonic_filter_new(const char *const *globs, GError **error)
{
    struct mnemonic_filter *filter = g_new0(struct mnemonic_filter, 1);
    filter->patterns = g_new0(struct pattern, g_strv_length((char **)globs));
    filter->verdicts = g_hash_table_new(NULL, NULL);
    struct spellings all = spellings_of_all();
    bool valid = true;
    for (; valid && *globs; globs++) {
        struct pattern *pattern = &filter->patterns[filter->count++];
        pattern->glob = normalise(*globs);
        pattern->usual_only =
            strpbrk(pattern->glob, "*?[") && any_matches(pattern->glob, all.usual);
        valid = pattern_matches(pattern, &all) || refuse(*globs, all.usual, error);
    }
    spellings_clear(&all);
    if (valid)
        return filter;
    mnemonic_filter_free(filter);
    return NULL;
}

bool mnemonic_filter_matches(const struct mnemonic_filter *filter,
                             const struct instruction_form *form)
{
    void *verdict = NULL;
    if (g_hash_table_lookup_extended(filter->verdicts, form, NULL, &verdict))
        return verdict != NULL;

    struct instruction instruction;
    form_example(form, &instruction);
    struct spellings spellings = spellings_of(&instruction);
    bool matches = false;
    for (size_t i = 0; i < filter->count && !matches; i++)
        matches = pattern_matches(&filter->patterns[i], &spellings);
    spellings_clear(&spellings);
    g_hash_table_insert(filter->verdicts, (void *)form, matches ? (void *)form : NULL);
    return matches;
}

void mnemonic_filter_free(struct mnemonic_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->count; i++)
        g_free(filter->patterns[i].glob);
    g_free(filter->patterns);
    g_hash_table_unref(filter->verdicts);
    g_free(filter);
}
