/* Lays cells out in columns: aligned and fitted to a terminal, or as a Markdown table.
 *
 * Add all columns, and then the cells, from left to right and row after row. */
#ifndef TRACER_GRID_H
#define TRACER_GRID_H

#include "tracer/text.h"

#include <stdio.h>

enum column_kind {
    COLUMN_NUMBER, /* to the right, and never shortened */
    COLUMN_TEXT,
    COLUMN_NAME, /* a function's; this and the next are shortened as enum shortening says */
    COLUMN_PATH,
    COLUMN_BAR, /* the first to go when room is short; not in Markdown */
};

struct grid;

struct grid *grid_new(void);
void grid_free(struct grid *grid);

/* `title` must outlive the grid. */
void grid_add_column(struct grid *grid, const char *title, enum column_kind kind);
/* `raw` is copied and made safe. */
void grid_add_cell(struct grid *grid, const char *raw, enum colour colour);
void grid_add_number(struct grid *grid, uint64_t number);
void grid_add_bar(struct grid *grid, double fraction, enum colour colour);

void grid_write(const struct grid *grid, FILE *out, const struct style *style);
void grid_write_markdown(const struct grid *grid, FILE *out);

#endif
