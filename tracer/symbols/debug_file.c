/* Finds an object's separate debug file, in the places where gdb looks. */
#include "object.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* The checksum of .gnu_debuglink: CRC-32, least significant bit first. */
static uint32_t link_checksum(const struct file_bytes *file)
{
    static const uint32_t polynomial = 0xedb88320;
    uint32_t table[UINT8_MAX + 1];
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < CHAR_BIT; bit++)
            table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? polynomial : 0);
    }
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < file->size; i++)
        sum = table[(uint8_t)sum ^ file->bytes[i]] ^ (sum >> CHAR_BIT);
    return ~sum;
}

/* The file at `path`, if it comes from the same build as `image`. */
static struct image *open_companion(const struct image *image, const char *path, uint32_t checksum)
{
    struct image *debug = strcmp(path, image->path) != 0 ? image_from_path(path) : NULL;
    if (debug && (image->build_id ? g_strcmp0(debug->build_id, image->build_id) == 0
                                  : link_checksum(&debug->file) == checksum))
        return debug;
    image_free(debug);
    return NULL;
}

static struct image *find_by_build_id(const struct image *image, char **roots)
{
    struct image *debug = NULL;
    for (char **root = roots; image->build_id && *root && !debug; root++) {
        g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root,
                                                image->build_id, image->build_id + 2);
        debug = open_companion(image, path, 0);
    }
    return debug;
}

static struct image *find_by_link(const struct image *image, char **roots)
{
    struct span link = image_section_bytes(image, image_section(image, ".gnu_debuglink"));
    const char *name = span_string(link, 0);
    uint32_t checksum = 0;
    if (!*name || !span_read(link, link.size - sizeof checksum, &checksum, sizeof checksum))
        return NULL;

    g_autofree char *directory = g_path_get_dirname(image->path);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_add(paths, g_build_filename(directory, ".debug", name, NULL));
    for (char **root = roots; *root; root++)
        g_ptr_array_add(paths, g_build_filename(*root, directory, name, NULL));
    struct image *debug = NULL;
    for (guint i = 0; i < paths->len && !debug; i++)
        debug = open_companion(image, paths->pdata[i], checksum);
    return debug;
}

struct image *object_debug_image(struct object *object)
{
    if (object->sought_debug_image || !object->image)
        return object->debug_image;
    object->sought_debug_image = true;
    const char *setting = g_getenv("OPTALLY_DEBUG_DIRS");
    g_auto(GStrv) roots = g_strsplit(setting ? setting : DEBUG_ROOT, ":", -1);
    object->debug_image = find_by_build_id(object->image, roots);
    if (!object->debug_image)
        object->debug_image = find_by_link(object->image, roots);
    return object->debug_image;
}
