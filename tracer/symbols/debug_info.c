#include "debug_info.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

struct unit_range {
    object_address start, end;
    object_address reach; /* the highest end of this range and those before it */
    guint unit;
};

struct debug_info {
    Dwarf *dwarf;
    struct image *shared_image; /* what dwz moved out of several debug files */
    Dwarf *shared_dwarf;
    GArray *units;     /* struct unit */
    GArray *ranges;    /* struct unit_range, sorted */
    GHashTable *files; /* libdw's name, by its pointer, to ours */
};

static const struct section *debug_section(const struct image *image, const char *name)
{
    g_autofree char *plain = g_strconcat(".debug_", name, NULL);
    g_autofree char *compressed = g_strconcat(".zdebug_", name, NULL);
    const struct section *section = image_section(image, plain);
    if (!section)
        section = image_section(image, compressed);
    return section && section->header.sh_type != SHT_NOBITS ? section : NULL;
}

static Elf_Scn *libelf_section(const struct image *image, const struct section *section)
{
    return elf_getscn(image->elf, (size_t)(section - image->sections));
}

struct image *dwarf_image(struct object *object)
{
    struct image *image = object->image;
    if (image && !debug_section(image, "line"))
        image = object_debug_image(object);
    return image && debug_section(image, "line") && image_is_intact(image) ? image : NULL;
}

bool dwarf_section_contains(struct image *image, const char *name, const char *text)
{
    const struct section *section = debug_section(image, name);
    if (!section)
        return false;
    /* Both calls fail harmlessly on a section that is decompressed already. */
    Elf_Scn *handle = libelf_section(image, section);
    if (section->header.sh_flags & SHF_COMPRESSED)
        elf_compress(handle, 0, 0);
    else if (g_str_has_prefix(section->name, ".zdebug"))
        elf_compress_gnu(handle, 0, 0);
    const Elf_Data *data = elf_getdata(handle, NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static bool keeps_variable_locations;

void symbols_keep_variable_locations(void)
{
    keeps_variable_locations = true;
}

/* libdw decompresses every section that it knows as soon as it opens a file. */
static void hide_unused_sections(struct image *image)
{
    static const char *const unused[] = {"loc",   "loclists", "macro",  "macinfo",
                                         "frame", "pubnames", "aranges"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++) {
        if (keeps_variable_locations && g_str_has_prefix(unused[i], "loc"))
            continue;
        const struct section *section = debug_section(image, unused[i]);
        Elf64_Shdr *header = section ? elf64_getshdr(libelf_section(image, section)) : NULL;
        if (header)
            header->sh_type = SHT_NOBITS;
    }
}

static Dwarf *open_dwarf(struct image *image)
{
    if (!image)
        return NULL;
    hide_unused_sections(image);
    return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

/* libdw would find the file too, but only by an absolute name, and would keep it open. */
static void open_shared_dwarf(struct debug_info *info, const struct image *image)
{
    const char *name = NULL;
    const void *build_id = NULL;
    if (dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &build_id) <= 0)
        return;
    g_autofree char *directory = g_path_get_dirname(image->path);
    g_autofree char *path = g_build_filename(name[0] == '/' ? "/" : directory, name, NULL);
    info->shared_image = image_from_path(path);
    info->shared_dwarf = open_dwarf(info->shared_image);
    if (info->shared_dwarf)
        dwarf_setalt(info->dwarf, info->shared_dwarf);
}

/* Asks the unit itself, since clang and rustc write no .debug_aranges or an incomplete one. */
static void add_unit(struct object *object, Dwarf_Die *die)
{
    struct debug_info *info = object->debug_info;
    guint known_ranges = info->ranges->len;
    struct unit_range range = {.unit = info->units->len};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        /* Linkers move what they discard to address 0 or 1. */
        if (range.start > 1 && range.start < range.end)
            g_array_append_val(info->ranges, range);
    struct unit unit = {.die = *die};
    if (info->ranges->len > known_ranges)
        g_array_append_val(info->units, unit);
}

static void read_units(struct object *object)
{
    struct debug_info *info = object->debug_info;
    Dwarf_Die die;
    uint8_t type = 0;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(object, &die);
    g_array_sort(info->ranges, compare_addresses);
    object_address reach = 0;
    for (guint i = 0; i < info->ranges->len; i++) {
        struct unit_range *range = &g_array_index(info->ranges, struct unit_range, i);
        range->reach = reach = MAX(reach, range->end);
    }
}

static struct debug_info *info_of(struct object *object)
{
    if (object->debug_info)
        return object->debug_info;
    struct debug_info *info = object->debug_info = g_new0(struct debug_info, 1);
    info->units = g_array_new(FALSE, FALSE, sizeof(struct unit));
    info->ranges = g_array_new(FALSE, FALSE, sizeof(struct unit_range));
    info->files = g_hash_table_new(NULL, NULL);
    struct image *image = dwarf_image(object);
    info->dwarf = open_dwarf(image);
    if (info->dwarf) {
        open_shared_dwarf(info, image);
        read_units(object);
    }
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_end(info->dwarf);
    dwarf_end(info->shared_dwarf);
    image_free(info->shared_image);
    g_array_unref(info->units);
    g_array_unref(info->ranges);
    g_hash_table_unref(info->files);
    g_free(info);
}

GArray *units_of(struct object *object)
{
    return info_of(object)->units;
}

struct unit *unit_at(struct object *object, object_address address)
{
    struct debug_info *info = info_of(object);
    const struct unit_range *found = NULL;
    /* Several units can claim a C++ inline function. The linker kept the first one's code. */
    for (size_t i = count_at_or_below(info->ranges, address); i-- > 0;) {
        const struct unit_range *range = &g_array_index(info->ranges, struct unit_range, i);
        if (range->reach <= address || (found && range->start != found->start))
            break;
        if (address < range->end)
            found = range;
    }
    return found ? &g_array_index(info->units, struct unit, found->unit) : NULL;
}

Dwarf_Die unit_root(const struct unit *unit)
{
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return split.addr ? split : unit->die;
}

static char *tidy_path(const char *path)
{
    /* Only the file system knows where `..` leads from a symbolic link. */
    char *real = path[0] == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    if (real)
        return real;
    if (g_str_has_prefix(path, "../"))
        return g_strdup(path);
    g_autofree char *absolute = g_canonicalize_filename(path, "/");
    return g_strdup(path[0] == '/' ? absolute : absolute + 1);
}

const char *unit_file(struct object *object, struct unit *unit, const char *name)
{
    GHashTable *files = info_of(object)->files;
    const char *known = g_hash_table_lookup(files, name);
    if (known || !name)
        return known;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    bool is_complete = name[0] == '/' || !directory ||
                       (g_str_has_prefix(name, directory) && name[strlen(directory)] == '/');
    g_autofree char *path = g_build_filename(is_complete ? "" : directory, name, NULL);
    g_autofree char *tidy = tidy_path(path);
    const char *kept = object_keep(object, tidy);
    g_hash_table_insert(files, (void *)name, (void *)kept);
    return kept;
}
