/* What the formats for people, text and Markdown, have in common. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "tracer/report.h"

/* The view's own table, or without --by the mnemonics and the functions. */
struct sections {
    struct table *tables[2];
    size_t count;
};

struct sections sections_new(const struct report *report);
void sections_clear(struct sections *sections);

/* The first `count` rows, with the first event's share of the totals. */
struct grid *rows_grid(const struct report *report, const struct table *table, size_t count);
/* The `count` regions with the most instructions. */
struct grid *regions_grid(const struct profile *profile, size_t count);

/* Whether the totals list this event: the standard ones, and those of --show. */
bool total_is_shown(const struct view *view, enum event event);

/* Raw sentences for the caller to free, or NULL where there is nothing to say. */
char *describe_scope(const struct profile *profile);
char *describe_selection(const struct view *view, const struct table *table);
char *describe_widths(const struct events *totals);

#endif
