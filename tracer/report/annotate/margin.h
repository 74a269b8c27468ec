/* What annotated source and assembly share: the columns of counts, headings and source text. */
#ifndef ANNOTATE_MARGIN_H
#define ANNOTATE_MARGIN_H

#include "tracer/annotation.h"
#include "tracer/listing.h"

struct annotator {
    const struct report *report;
    const struct annotation *options;
    const struct listing *listing;
    struct source_finder *sources;
    enum event order;
};

struct margin {
    enum event events[EVENT_COUNT];
    size_t count;
    bool has_widths;
    bool cuts_code;  /* to fit the screen; where too little would be left, it wraps instead */
    enum event heat; /* colours the rows, by their share of `heat_total` */
    uint64_t heat_total;
};

/* For a part whose events add up to `sum`. Lines have more columns than instructions. */
struct margin margin_for(const struct annotator *annotator, const struct events *sum,
                         bool of_lines);
/* A grid with the margin's columns, to which the caller adds two: a place, and its text. */
struct grid *margin_grid(const struct margin *margin, const char *runs_title);
/* The cells stay empty if `events` is NULL. Returns the row's colour. */
enum colour margin_add_cells(const struct margin *margin, struct grid *grid, uint64_t runs,
                             const struct events *events);
/* A whole row that says what was left out. */
void margin_add_fold(const struct margin *margin, struct grid *grid, uint64_t count,
                     const char *unit, const char *why);
/* Takes `grid` over. */
void margin_write(const struct annotator *annotator, const struct margin *margin,
                  struct grid *grid);

void write_part_heading(const struct annotator *annotator, const char *title,
                        const struct events *sum);
void write_remark(const struct annotator *annotator, const char *lead, enum colour colour,
                  const char *raw);

/* Appends a line with its tabs expanded, or nothing if the text has no such line. */
void append_source_line(GString *out, const struct source_text *text, uint32_t number);

/* source.c */
void write_annotated_file(const struct annotator *annotator, const struct listed_file *file,
                          bool is_whole);
/* assembly.c: adds the problems of the source files that it shows to `problems`. */
void write_annotated_function(const struct annotator *annotator,
                              const struct listed_function *listed, GPtrArray *problems);

#endif
