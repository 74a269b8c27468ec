#include "perf_map.h"

#include "file_bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEXADECIMAL = 16, STRING_CHUNK_BYTES = 4096, RECHECK_MICROSECONDS = 1000 };

/* The part of a function that later lines have left to it. */
struct piece {
    object_address from, to;
    struct function function;
};

struct perf_map {
    char *path;
    GTree *pieces; /* disjoint; each is its own key */
    GStringChunk *names;
    off_t size_seen;
    off_t whole_lines_end; /* where to go on when the file has grown */
    gint64 checked_at;
};

static int compare_pieces(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct piece *first = left;
    const struct piece *second = right;
    return COMPARE(first->from, second->from);
}

/* Compares a piece with a range, for g_tree_search. */
static int find_overlap(const void *key, const void *wanted)
{
    const struct piece *piece = key;
    const struct piece *range = wanted;
    return (range->from >= piece->to) - (range->to <= piece->from);
}

static void insert(struct perf_map *map, struct piece piece)
{
    if (piece.from < piece.to) {
        struct piece *copy = g_memdup2(&piece, sizeof piece);
        g_tree_insert(map->pieces, copy, copy);
    }
}

static void add_function(struct perf_map *map, struct function function)
{
    struct piece added = {function.start, function.start + function.size, function};
    if (added.to <= added.from)
        return;
    for (const struct piece *found; (found = g_tree_search(map->pieces, find_overlap, &added));) {
        struct piece old = *found;
        g_tree_remove(map->pieces, &old);
        insert(map, (struct piece){old.from, added.from, old.function});
        insert(map, (struct piece){added.to, old.to, old.function});
    }
    insert(map, added);
}

static bool read_number(char **text, uint64_t *number)
{
    *text += strspn(*text, " \t");
    if (!g_ascii_isxdigit(**text))
        return false;
    *number = g_ascii_strtoull(*text, text, HEXADECIMAL);
    return **text == ' ' || **text == '\t';
}

static void read_line(struct perf_map *map, char *line)
{
    struct function function;
    if (!read_number(&line, &function.start) || !read_number(&line, &function.size) ||
        !*g_strstrip(line))
        return;
    function.name = g_string_chunk_insert_const(map->names, line);
    add_function(map, function);
}

static void read_new_lines(struct perf_map *map, FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        if (line[length - 1] == '\n')
            map->whole_lines_end += length;
        read_line(map, line);
    }
    free(line);
}

/* The program may still be writing the file. */
static void refresh(struct perf_map *map)
{
    struct stat status;
    map->checked_at = g_get_monotonic_time();
    if (stat(map->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size == map->size_seen)
        return;
    if (status.st_size < map->size_seen)
        map->whole_lines_end = 0;
    map->size_seen = status.st_size;
    FILE *file = fopen(map->path, "re");
    if (!file)
        return;
    if (fseeko(file, map->whole_lines_end, SEEK_SET) == 0)
        read_new_lines(map, file);
    (void)fclose(file);
}

static bool is_due_for_check(const struct perf_map *map)
{
    return g_get_monotonic_time() - map->checked_at > RECHECK_MICROSECONDS;
}

struct perf_map *perf_map_new(pid_t pid)
{
    struct perf_map *map = g_new0(struct perf_map, 1);
    map->path = g_strdup_printf("/tmp/perf-%d.map", pid);
    map->pieces = g_tree_new_full(compare_pieces, NULL, g_free, NULL);
    map->names = g_string_chunk_new(STRING_CHUNK_BYTES);
    return map;
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    g_tree_unref(map->pieces);
    g_string_chunk_free(map->names);
    g_free(map->path);
    g_free(map);
}

bool perf_map_function_at(struct perf_map *map, object_address address, struct function *function)
{
    struct piece range = {.from = address, .to = address + 1};
    const struct piece *piece = g_tree_search(map->pieces, find_overlap, &range);
    if (!piece || is_due_for_check(map)) {
        refresh(map);
        piece = g_tree_search(map->pieces, find_overlap, &range);
    }
    if (piece)
        *function = piece->function;
    return piece != NULL;
}

bool perf_map_has_start_in(struct perf_map *map, object_address from, object_address to)
{
    if (is_due_for_check(map))
        refresh(map);
    GTreeNode *next = g_tree_lower_bound(map->pieces, &(struct piece){.from = from});
    return next && ((const struct piece *)g_tree_node_key(next))->from < to;
}

GArray *perf_map_functions(struct perf_map *map)
{
    refresh(map);
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    for (GTreeNode *node = g_tree_node_first(map->pieces); node; node = g_tree_node_next(node)) {
        const struct piece *piece = g_tree_node_key(node);
        if (piece->from == piece->function.start)
            g_array_append_val(functions, piece->function);
    }
    return functions;
}
