/* Decides which things of two profiles are the same, whatever their addresses, paths and ids. */
#ifndef DIFF_MATCHING_H
#define DIFF_MATCHING_H

#include "tracer/comparison.h"

struct matching *matching_new(struct profile *const profiles[SIDE_COUNT]);
void matching_free(struct matching *matching);

/* Reads the lines. Only after it can keys with files be translated. Returns the new side's sources
 * whose text is not their partner's, as struct profile_source. */
const GPtrArray *matching_pair_sources(struct matching *matching);

/* The name that both sides share. Equal names are equal pointers. */
const char *matching_function(struct matching *matching, enum side side, const char *name);
/* A key that equals that of the same thing on the other side. */
struct row_key matching_key(struct matching *matching, enum side side, const struct row_key *key);

#endif
