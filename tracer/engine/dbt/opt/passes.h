/* The passes over a graph, in the order in which they run. docs/translator.md follows a loop
 * through them. */
#ifndef DBT_OPT_PASSES_H
#define DBT_OPT_PASSES_H

#include "dbt/ir/graph.h"
#include "tuning.h"

/* growth_pass.c, for the hottest code */

struct merge_set;

/* Clones what lies behind the calls and exits that are taken at least `often`. */
void graph_grow(struct graph *graph, struct cache *cache, const struct merge_set *merge_set,
                uint64_t often);

/* layout_pass.c, for hot code */

/* Fills `graph` with the blocks of `unordered`, in the order that their traffic suggests. */
void graph_lay_out(struct graph *graph, const struct graph *unordered, const struct tuning *tuning);

/* superblock_pass.c, for records */

enum { MOST_SUPERBLOCK_INSTRUCTIONS = STREAM_MOST_JOINED_INSTRUCTIONS };

void graph_form_superblocks(struct graph *graph);

/* budget_pass.c, for an instruction budget */

/* The most that a copy charges at once, but for a single block that is longer. */
enum { MOST_CHARGED = 100 };

void graph_place_charges(struct graph *graph);

/* counter_pass.c */

void graph_place_counters(struct graph *graph);
/* The way of a fork on which its copy jumps. */
enum way graph_jumping_way(const struct graph *graph, size_t block);
bool graph_jumps_rarely(const struct graph *graph, size_t block);
/* How a counter on a block's WAY_ONWARD or WAY_TAKEN is incremented. */
enum increment graph_increment(const struct graph *graph, size_t block, enum way way);

/* register_pass.c, for hot code without records */
void graph_place_r11(struct graph *graph);

#endif
