/* Pairs the items of two lists in rounds, each round by another label, the surest first. */
#ifndef DIFF_PAIRING_H
#define DIFF_PAIRING_H

#include "tracer/comparison.h"

struct pairing {
    GPtrArray *unpaired[SIDE_COUNT]; /* the caller fills these */
    GPtrArray *paired[SIDE_COUNT];   /* partners have the same index */
};

struct pairing pairing_new(void);
void pairing_clear(struct pairing *pairing);

/* Returns a string for the round to free, or NULL to leave the item out. */
typedef char *labeller(const void *item, void *context);

/* The first old item of a label goes with the first new one, and so on. */
void pair_in_order(struct pairing *pairing, labeller *label, void *context);
/* Only where each side has one item of a label. */
void pair_if_unique(struct pairing *pairing, labeller *label, void *context);

#endif
