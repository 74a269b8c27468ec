/* The intermediate form: a control-flow graph of the blocks of a function, or of a part of one.
 *
 * Its branches go straight to their blocks, except that loops are cut: a loop's last edge leaves
 * the graph and is linked to an entry point. A call leaves too, and its return enters. So every
 * execution is finite, and a graph can be replaced under running threads.
 *
 * Passes (opt/passes.h) annotate it, and emit_graph.c writes its copy. */
#ifndef DBT_IR_GRAPH_H
#define DBT_IR_GRAPH_H

#include "dbt/cache/cache.h"

enum { MOST_INSTRUCTIONS = 1400, MOST_BYTES = 1 << 14 };
G_STATIC_ASSERT(MOST_BYTES <= UINT16_MAX); /* for each `at` */
enum { LONGEST_BLOCK = UINT8_MAX - INSTRUCTION_MAX_LENGTH };
/* Some room is left for clones. */
enum { MOST_OWN_INSTRUCTIONS = MOST_INSTRUCTIONS * 7 / 8, MOST_OWN_BLOCKS = MOST_BLOCKS * 7 / 8 };

/* How a counter is incremented; at an instruction, that of its block. */
enum increment {
    INCREMENT_NONE,
    INCREMENT_OVER_FLAGS, /* before it, since it overwrites the flags */
    INCREMENT_WITH_SPILL, /* before it, with a spilled register */
    INCREMENT_IN_BRANCH,  /* with the register that a branch or a system call has spilled */
};

struct ir_instruction {
    const struct instruction_form *form;
    uint16_t at; /* among the graph's bytes */
    uint8_t block;
    uint8_t increment;
};

/* What the passes know of a block, and its fragment need not keep. */
struct block_plan {
    struct traffic expected; /* all 0 in a graph that has not run yet */
    uint64_t turns;          /* how often its own graph's loops lead back to it */
    uint16_t first_instruction;
    program_address guess; /* where its indirect branch is expected to go */
    uint8_t loop_head;     /* where its cut edge leads, or OUTSIDE */
    uint8_t loop_way;
    uint8_t charge; /* what its copy takes from the instruction budget */
    bool wants_entry_point;
    uint8_t entry_kinds; /* a bit for each enum entry_kind that it is known to be entered by */
    bool keeps_r11;      /* the program is likely to use that before it leaves the graph */
    bool aligned;
};

struct graph {
    struct entry entry;
    bool is_hot, is_recorded;
    bool can_change; /* without a system call, so the copy checks the original */
    uint8_t layouts;
    size_t instruction_count, block_count, size, counter_count;
    double expected_increments, expected_instructions;
    struct block blocks[MOST_BLOCKS]; /* in the order of the copy; the first is the entry's */
    struct block_plan plans[MOST_BLOCKS];
    struct ir_instruction instructions[MOST_INSTRUCTIONS];
    uint8_t bytes[MOST_BYTES];
};

/* graph.c */

void graph_begin(struct graph *graph, struct entry entry);
/* Makes it the graph of a stub. */
void graph_begin_stub(struct graph *graph, struct entry entry);
struct block_plan *graph_begin_block(struct graph *graph, program_address address, uint16_t origin);
/* Adds one or more instructions to the last block. Only the last of them may end it. */
void graph_add(struct graph *graph, const struct instruction_form *const *forms, size_t count,
               const uint8_t *bytes);
/* Adds a block of a fragment or another graph, as it is in the program, with no successors. */
struct block_plan *graph_copy_block(struct graph *graph, const struct block *block,
                                    const uint8_t *all_bytes);
/* Where the program goes by this way of a block; 0 if that is not known. */
program_address graph_destination(const struct graph *graph, size_t block, enum way way);

/* discovery.c */

/* Follows the likely direct branches from an entry in `range`, up to hooks, system calls and blocks
 * that other graphs have. False if only the stepper can run the entry's instruction. */
bool graph_discover(struct graph *graph, struct cache *cache, const struct code_range *range,
                    struct entry entry);

/* edges.c */

/* Finds the blocks that follow each, by their addresses. */
void graph_connect(struct graph *graph);
/* For blocks in the program's order, and clones behind them. */
void graph_cut_loops(struct graph *graph);

static inline bool graph_has_room(const struct graph *graph, size_t blocks, size_t instructions,
                                  size_t bytes)
{
    return graph->block_count + blocks <= MOST_BLOCKS &&
           graph->instruction_count + instructions <= MOST_INSTRUCTIONS &&
           graph->size + blocks + bytes < MOST_BYTES;
}

static inline const struct ir_instruction *graph_first_instruction(const struct graph *graph,
                                                                   size_t block)
{
    return &graph->instructions[graph->plans[block].first_instruction];
}

static inline const struct ir_instruction *graph_last_instruction(const struct graph *graph,
                                                                  size_t block)
{
    return graph_first_instruction(graph, block) + graph->blocks[block].instructions - 1;
}

static inline uint8_t *graph_successor(struct graph *graph, size_t block, enum way way)
{
    return way == WAY_TAKEN ? &graph->blocks[block].taken : &graph->blocks[block].onward;
}

/* How often a block is expected to be left by WAY_ONWARD or WAY_TAKEN. */
static inline uint64_t graph_flow(const struct graph *graph, size_t block, enum way way)
{
    bool is_only_way = way == WAY_ONWARD && !forks(&graph->blocks[block]);
    return graph->plans[block].expected.ways[is_only_way ? WAY_THROUGH : way];
}

static inline uint64_t graph_runs(const struct graph *graph, size_t block)
{
    return graph->plans[block].expected.ways[WAY_THROUGH];
}

static inline const uint8_t *instruction_bytes(const struct graph *graph,
                                               const struct ir_instruction *instruction)
{
    return graph->bytes + instruction->at;
}

static inline program_address instruction_address(const struct graph *graph,
                                                  const struct ir_instruction *instruction)
{
    const struct block *block = &graph->blocks[instruction->block];
    return block->address + (instruction->at - block->at);
}

static inline program_address instruction_end(const struct graph *graph,
                                              const struct ir_instruction *instruction)
{
    return instruction_address(graph, instruction) + instruction->form->length;
}

/* Where a direct branch leads. */
static inline program_address instruction_target(const struct graph *graph,
                                                 const struct ir_instruction *instruction)
{
    return instruction_end(graph, instruction) +
           instruction_immediate(instruction->form, instruction_bytes(graph, instruction));
}

/* Whether its entry point needs code before the block, which nothing may fall into. */
static inline bool has_prologue(const struct block_plan *plan)
{
    return plan->entry_kinds & (1 << ENTRY_BY_CALL | 1 << ENTRY_BY_LOOKUP);
}

static inline bool is_indirect(enum flow flow)
{
    return flow == FLOW_INDIRECT_JUMP || flow == FLOW_INDIRECT_CALL || flow == FLOW_RETURN;
}

#endif
