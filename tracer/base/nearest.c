#include "tracer/nearest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_EDITS = 3, BAND = 2 * MOST_EDITS + 1, TOO_FAR = MOST_EDITS + 1, SHORTEST_PART = 3 };

struct match {
    const char *name;
    size_t edits;
    size_t length_difference;
};

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Insertions, deletions, replacements and swaps of neighbours, up to TOO_FAR. Only the band round
 * the matrix's diagonal is worked out, so time is linear: cell k of row i is column
 * i + k - MOST_EDITS. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    if (a_length > b_length + MOST_EDITS || b_length > a_length + MOST_EDITS)
        return TOO_FAR;
    size_t rows[3][BAND] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t k = 0; k < BAND; k++) {
            size_t j = i + k - MOST_EDITS;
            if (i + k < MOST_EDITS || j > b_length) {
                row[k] = TOO_FAR;
                continue;
            }
            if (i == 0 || j == 0) {
                row[k] = i + j;
                continue;
            }
            row[k] = above[k] + !same_letter(a[i - 1], b[j - 1]);
            if (k > 0)
                row[k] = MIN(row[k], row[k - 1] + 1);
            if (k + 1 < BAND)
                row[k] = MIN(row[k], above[k + 1] + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[k] = MIN(row[k], two_above[k] + 1);
        }
    }
    return MIN(rows[a_length % 3][b_length + MOST_EDITS - a_length], (size_t)TOO_FAR);
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left;
    const struct match *b = right;
    if (a->edits != b->edits)
        return a->edits < b->edits ? -1 : 1;
    if (a->length_difference != b->length_difference)
        return a->length_difference < b->length_difference ? -1 : 1;
    return strcmp(a->name, b->name);
}

char **nearest_names(const char *word, const char *const *candidates, size_t count, size_t most)
{
    size_t word_length = strlen(word);
    size_t allowed = MIN(1 + word_length / 5, (size_t)MOST_EDITS);
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(candidates[i]);
        struct match match = {candidates[i], count_edits(word, word_length, candidates[i], length),
                              MAX(length, word_length) - MIN(length, word_length)};
        if (match.edits <= allowed ||
            (word_length >= SHORTEST_PART && strcasestr(candidates[i], word)))
            g_array_append_val(matches, match);
    }
    g_array_sort(matches, compare_matches);

    char **names = g_new0(char *, MIN(most, matches->len) + 1);
    for (size_t i = 0, kept = 0; i < matches->len && kept < most; i++) {
        const char *name = g_array_index(matches, struct match, i).name;
        if (kept == 0 || strcmp(name, names[kept - 1]) != 0)
            names[kept++] = g_strdup(name);
    }
    return names;
}
