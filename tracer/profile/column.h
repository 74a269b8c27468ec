/* Sequences of integers in few bytes: the numbers, steps and entries of docs/profile-format.md. */
#ifndef PROFILE_COLUMN_H
#define PROFILE_COLUMN_H

#include "tracer/extras.h"

struct column {
    GString *bytes; /* which, unlike a GByteArray, takes a single byte without a call */
    uint64_t previous;
};

/* The caller frees its bytes. */
struct column column_new(void);
/* Appends `value` as its step from the one before. */
void column_put(struct column *column, uint64_t value);

enum { NUMBER_MAX_SIZE = 10, ENTRY_MAX_SIZE = (5 + EXTRA_COUNT) * NUMBER_MAX_SIZE };

/* Returns the entry's end. `extras` may be NULL. */
uint8_t *column_put_entry(uint8_t out[ENTRY_MAX_SIZE], uint32_t previous_block, uint32_t block,
                          const struct block_counts *counts, const struct extras *extras);

struct column_reader {
    const uint8_t *next, *end;
    uint64_t previous;
    bool overrun; /* something was read that is not there, or is malformed */
};

struct column_reader column_open(const uint8_t *bytes, size_t size);
bool column_has_more(const struct column_reader *reader);
uint64_t column_get(struct column_reader *reader);
/* Returns the entry's block. */
uint64_t column_get_entry(struct column_reader *reader, struct block_counts *counts,
                          struct extras *extras);

#endif
