#include "perf_map.h"

#include "file_bytes.h"
#include "root.h"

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
    pid_t pid, inner_pid;
    struct root *root; /* the process's while it lives, or NULL */
    bool is_inner;     /* the file was found by the process's own root and PID */
    bool has_ended, is_complete;
    GTree *pieces; /* disjoint; each is its own key */
    GStringChunk *names;
    GArray *news; /* struct function; NULL until they are asked for */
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
    if (map->news)
        g_array_append_val(map->news, function);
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

static int open_map(const struct root *root, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    return root_open_file(root, path, NULL);
}

static bool is_contained(const struct perf_map *map)
{
    return map->root || map->inner_pid != map->pid;
}

/* Tools for containers copy the file out, under the PID that we know the process by. */
static int open_either_map(struct perf_map *map)
{
    int fd = is_contained(map) ? open_map(map->root, map->inner_pid) : -1;
    if (fd >= 0 && !map->is_inner) {
        map->is_inner = true;
        map->size_seen = map->whole_lines_end = 0;
    }
    return map->is_inner ? fd : open_map(NULL, map->pid);
}

/* The program may still be writing the file. */
static void refresh(struct perf_map *map)
{
    struct stat status;
    map->checked_at = g_get_monotonic_time();
    int fd = map->is_complete ? -1 : open_either_map(map);
    if (fd < 0)
        return;
    FILE *file =
        fstat(fd, &status) == 0 && status.st_size != map->size_seen ? fdopen(fd, "r") : NULL;
    if (!file) {
        close(fd);
        return;
    }
    if (status.st_size < map->size_seen)
        map->whole_lines_end = 0;
    map->size_seen = status.st_size;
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
    map->pid = pid;
    map->inner_pid = inner_pid(pid);
    map->root = root_open(pid);
    map->pieces = g_tree_new_full(compare_pieces, NULL, g_free, NULL);
    map->names = g_string_chunk_new(STRING_CHUNK_BYTES);
    return map;
}

/* The next container will use the same PID, and this one's files may be about to go. */
void perf_map_process_ended(struct perf_map *map)
{
    map->has_ended = true;
    map->checked_at = 0;
    if (!is_contained(map))
        return;
    refresh(map);
    map->is_complete = true;
    g_clear_pointer(&map->root, root_close);
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    g_tree_unref(map->pieces);
    g_clear_pointer(&map->news, g_array_unref);
    g_string_chunk_free(map->names);
    root_close(map->root);
    g_free(map);
}

bool perf_map_function_at(struct perf_map *map, object_address address, struct function *function)
{
    struct piece range = {.from = address, .to = address + 1};
    const struct piece *piece = g_tree_search(map->pieces, find_overlap, &range);
    if ((!piece && !map->has_ended) || is_due_for_check(map)) {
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

GArray *perf_map_take_news(struct perf_map *map)
{
    refresh(map);
    GArray *news = map->news ? map->news : perf_map_functions(map);
    map->news = g_array_new(FALSE, FALSE, sizeof(struct function));
    return news;
}
