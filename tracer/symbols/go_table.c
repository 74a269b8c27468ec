#include "go_table.h"

static const uint32_t magic_1_18 = 0xfffffff0;
static const uint32_t magic_1_20 = 0xfffffff1;

/* pcHeader and functab of Go's runtime/symtab.go. Offsets count from the header. */
struct go_header {
    uint32_t magic;
    uint8_t padding[2], instruction_quantum, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names_offset, units_offset, files_offset, values_offset, functions_offset;
};

struct go_entry {
    uint32_t start, details_offset;
};

GArray *go_table_read(const struct image *image, struct span *names)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(Elf64_Sym));
    const struct section *section = image_section(image, ".gopclntab");
    struct span table = image_section_bytes(
        image, section ? section : image_section(image, ".data.rel.ro.gopclntab"));
    const struct section *text = image_section(image, ".text");
    struct go_header header;
    if (!text || !span_read(table, 0, &header, sizeof header) ||
        (header.magic != magic_1_18 && header.magic != magic_1_20))
        return symbols;

    *names = table;
    object_address base = header.text_start ? header.text_start : text->header.sh_addr;
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct go_entry pair[2]; /* a last entry holds the end of the code */
        uint32_t name = 0;
        if (!span_read(table, header.functions_offset + i * sizeof *pair, pair, sizeof pair) ||
            !span_read(table, header.functions_offset + pair[0].details_offset + sizeof(uint32_t),
                       &name, sizeof name))
            break;
        Elf64_Sym symbol = {
            .st_name = (uint32_t)header.names_offset + name,
            .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
            .st_shndx = (uint16_t)(text - image->sections),
            .st_value = base + pair[0].start,
            .st_size = pair[1].start - pair[0].start,
        };
        g_array_append_val(symbols, symbol);
    }
    return symbols;
}
