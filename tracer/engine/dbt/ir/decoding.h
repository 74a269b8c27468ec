/* Which of the program's instructions a graph can hold. */
#ifndef DBT_IR_DECODING_H
#define DBT_IR_DECODING_H

#include "dbt/cache/pages.h"

/* False if only the stepper can run the instruction. */
bool can_be_copied(const struct cache *cache, const struct instruction_form *form,
                   const uint8_t *bytes, program_address address);
/* Whether that is true of every plain instruction. */
bool copies_all_plain(const struct cache *cache);
/* Whether a copy has to look where this instruction has taken rsp. */
bool may_switch_stacks(const struct cache *cache, const struct instruction_form *form);
/* Whether the instruction must be the only one of its graph. */
bool needs_own_graph(const struct cache *cache, const struct instruction_form *form);
/* The kinds of hook that copies in this variant must stop at, here. */
unsigned hooks_at_entry(const struct cache *cache, struct entry entry);

#endif
