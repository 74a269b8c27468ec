/* One source file, with what did not run folded away. */
#include "margin.h"

#include <inttypes.h>

struct sheet {
    struct margin margin;
    struct grid *grid;
    const struct source_text *text;
    const char *why_folded;
    GString *scratch;
};

/* `line` is NULL for one that did not run. */
static void add_line(struct sheet *sheet, uint64_t number, const struct listed_line *line)
{
    enum colour colour = margin_add_cells(&sheet->margin, sheet->grid, line ? line->runs : 0,
                                          line ? &line->events : NULL);
    g_string_printf(sheet->scratch, "%" PRIu64, number);
    grid_add_cell(sheet->grid, sheet->scratch->str, COLOUR_DIM);
    g_string_truncate(sheet->scratch, 0);
    append_source_line(sheet->scratch, sheet->text, (uint32_t)number);
    grid_add_cell(sheet->grid, sheet->scratch->str, colour);
}

/* Lines that did not run, and how many to keep at either end. */
struct gap {
    uint64_t first, end;
    uint64_t head, tail;
    bool is_marked; /* a row stands for what is left out */
};

static void add_gap(struct sheet *sheet, struct gap gap)
{
    gap.end = MIN(gap.end, (uint64_t)sheet->text->line_count + 1);
    for (uint64_t number = gap.first; number < gap.end; number++) {
        uint64_t left = gap.end - number;
        /* A fold of one line would save nothing. */
        if (number == gap.first + gap.head && left > gap.tail + gap.is_marked) {
            if (gap.is_marked)
                margin_add_fold(&sheet->margin, sheet->grid, left - gap.tail, "line",
                                sheet->why_folded);
            number = gap.end - gap.tail - 1;
        } else {
            add_line(sheet, number, NULL);
        }
    }
}

void write_annotated_file(const struct annotator *annotator, const struct listed_file *file,
                          bool is_whole)
{
    struct sheet sheet = {
        .margin = margin_for(annotator, &file->events, true),
        .text = source_finder_read(annotator->sources, file->source),
        .why_folded = is_whole && !annotator->report->view->filter ? "never ran" : "folded",
        .scratch = g_string_new(NULL),
    };
    write_part_heading(annotator, sheet.text->path, &file->events);
    if (sheet.text->problem)
        write_remark(annotator, "warning: ", COLOUR_YELLOW, sheet.text->problem);

    sheet.grid = margin_grid(&sheet.margin, "runs");
    grid_add_column(sheet.grid, "line", COLUMN_NUMBER);
    grid_add_column(sheet.grid, "source", COLUMN_TEXT);
    uint32_t context = annotator->options->context;
    struct gap gap = {.first = 1, .tail = context, .is_marked = is_whole};
    for (guint i = 0; i < file->lines->len; i++) {
        const struct listed_line *line = &g_array_index(file->lines, struct listed_line, i);
        gap.end = line->number;
        add_gap(&sheet, gap);
        add_line(&sheet, line->number, line);
        if (line->number > 0)
            gap = (struct gap){(uint64_t)line->number + 1, 0, context, context, true};
    }
    add_gap(&sheet, (struct gap){gap.first, UINT64_MAX, context, 0, is_whole});
    margin_write(annotator, &sheet.margin, sheet.grid);
    g_string_free(sheet.scratch, true);
}
