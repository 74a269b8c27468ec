#include "frame_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0xf0 };

/* A row of the sorted table in .eh_frame_hdr. Both count from the table's base. */
struct frame_row {
    int32_t start, entry;
};

struct frame_table {
    object_address frames_address;
    struct span frames;
    object_address base;
    struct span rows;
    GArray *own_rows; /* where the linker made no table */
};

/* The size of an encoded pointer, or 0 for the variable-length ones, which no x86 tool emits. */
static size_t encoded_size(uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return sizeof(uint32_t);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

static bool read_encoded(struct span span, uint64_t offset, uint8_t encoding, uint64_t *value)
{
    *value = 0;
    size_t size = encoded_size(encoding);
    if (size == 0 || !span_read(span, offset, value, size))
        return false;
    if ((encoding & FORMAT_BITS) == DW_EH_PE_sdata4)
        *value = (uint64_t)(int32_t)*value;
    return true;
}

static int read_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    static const unsigned char identity[EI_NIDENT] = {
        [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB};
    Elf_Data data = {.d_buf = (void *)table->frames.bytes, .d_size = table->frames.size};
    return offset < data.d_size ? dwarf_next_cfi(identity, &data, true, offset, next, entry) : 1;
}

static uint8_t address_encoding(const Dwarf_CIE *common)
{
    struct span data = {common->augmentation_data, common->augmentation_data_size};
    size_t at = 0;
    for (const char *letter = common->augmentation; *letter; letter++) {
        uint8_t encoding = 0;
        if (!strchr("RLP", *letter) || !span_read(data, at++, &encoding, sizeof encoding))
            continue;
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P')
            at += encoded_size(encoding);
    }
    return DW_EH_PE_absptr;
}

static bool read_bounds(const struct frame_table *table, const Dwarf_CFI_Entry *entry,
                        struct function *function)
{
    Dwarf_CFI_Entry common;
    Dwarf_Off next = 0;
    if (dwarf_cfi_cie_p(entry) || read_entry(table, entry->fde.CIE_pointer, &next, &common) != 0 ||
        !dwarf_cfi_cie_p(&common))
        return false;
    uint8_t encoding = address_encoding(&common.cie);
    uint64_t offset = (uint64_t)(entry->fde.start - table->frames.bytes);
    if (!read_encoded(table->frames, offset, encoding, &function->start) ||
        !read_encoded(table->frames, offset + encoded_size(encoding), encoding, &function->size))
        return false;
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        function->start += table->frames_address + offset;
    return true;
}

static bool use_linker_table(struct frame_table *table, const struct image *image)
{
    struct {
        uint8_t version, frames_encoding, count_encoding, row_encoding;
        int32_t frames;
        uint32_t count;
    } header;
    const GElf_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);
    if (!segment ||
        !span_read(image_bytes_at(image, segment->p_vaddr), 0, &header, sizeof header) ||
        header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    table->base = segment->p_vaddr;
    table->frames_address = table->base + sizeof(uint32_t) + (uint64_t)header.frames;
    table->frames = image_bytes_at(image, table->frames_address);
    table->rows = image_bytes_at(image, table->base + sizeof header);
    table->rows.size = MIN(table->rows.size, header.count * sizeof(struct frame_row));
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct frame_row *first = left;
    const struct frame_row *second = right;
    return COMPARE(first->start, second->start);
}

static void make_own_table(struct frame_table *table, const struct image *image)
{
    const struct section *section = image_section(image, ".eh_frame");
    if (!section)
        return;
    table->base = table->frames_address = section->header.sh_addr;
    table->frames = image_section_bytes(image, section);
    table->own_rows = g_array_new(FALSE, FALSE, sizeof(struct frame_row));
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    for (Dwarf_Off at = 0; read_entry(table, at, &next, &entry) == 0 && next > at; at = next) {
        struct function function;
        if (!read_bounds(table, &entry, &function) || function.size == 0)
            continue;
        struct frame_row row = {(int32_t)(function.start - table->base), (int32_t)at};
        g_array_append_val(table->own_rows, row);
    }
    g_array_sort(table->own_rows, compare_rows);
    table->rows = (struct span){(const uint8_t *)table->own_rows->data,
                                table->own_rows->len * sizeof(struct frame_row)};
}

static const struct frame_table *table_of(struct object *object)
{
    if (!object->frame_table) {
        object->frame_table = g_new0(struct frame_table, 1);
        if (object->image && image_is_intact(object->image) &&
            !use_linker_table(object->frame_table, object->image))
            make_own_table(object->frame_table, object->image);
    }
    return object->frame_table;
}

void frame_table_free(struct frame_table *table)
{
    if (table && table->own_rows)
        g_array_unref(table->own_rows);
    g_free(table);
}

static bool read_row(const struct frame_table *table, size_t index, struct frame_row *row)
{
    return span_read(table->rows, index * sizeof *row, row, sizeof *row);
}

static size_t count_rows_below(const struct frame_table *table, object_address address)
{
    size_t low = 0;
    size_t high = table->rows.size / sizeof(struct frame_row);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct frame_row row;
        if (read_row(table, middle, &row) && table->base + (uint64_t)row.start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool frame_at(struct object *object, object_address address, struct function *function)
{
    const struct frame_table *table = table_of(object);
    size_t count = count_rows_below(table, address + 1);
    struct frame_row row;
    if (count == 0 || !read_row(table, count - 1, &row))
        return false;
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    Dwarf_Off offset = table->base + (uint64_t)row.entry - table->frames_address;
    return read_entry(table, offset, &next, &entry) == 0 && read_bounds(table, &entry, function) &&
           address >= function->start && address - function->start < function->size;
}

object_address frame_start_from(struct object *object, object_address address)
{
    const struct frame_table *table = table_of(object);
    struct frame_row row;
    if (!read_row(table, count_rows_below(table, address), &row))
        return UINT64_MAX;
    return MAX(address, table->base + (uint64_t)row.start);
}
