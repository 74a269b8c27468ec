/* Finds where r11 is worth keeping in its register. Elsewhere it stays spilled, as it is between
 * fragments. */
#include "passes.h"

static bool uses_r11(const struct graph *graph, size_t block)
{
    unsigned used = 0;
    for (const struct ir_instruction *instruction = graph_first_instruction(graph, block);
         instruction <= graph_last_instruction(graph, block); instruction++)
        used |= instruction->form->gprs_used;
    return used >> GPR_R11 & 1;
}

/* Calls and indirect branches spill it anyway. */
static float chance_behind(const struct graph *graph, size_t block, const float *chances)
{
    const struct block *from = &graph->blocks[block];
    const struct block_plan *plan = &graph->plans[block];
    if (from->calls || from->inlines ||
        is_indirect(graph_last_instruction(graph, block)->form->flow))
        return 0;
    float sum = 0;
    for (enum way way = WAY_ONWARD; way <= WAY_TAKEN; way++) {
        size_t to = block_successor(from, way);
        if (to == OUTSIDE && way == plan->loop_way)
            to = plan->loop_head;
        sum += chances[to] * (float)graph_flow(graph, block, way);
    }
    return sum / (float)MAX(graph_runs(graph, block), 1);
}

void graph_place_r11(struct graph *graph)
{
    enum { ROUNDS = 3 }; /* each carries a use over one more edge that leads back */
    bool uses[MOST_BLOCKS], any = false;
    for (size_t i = 0; i < graph->block_count; i++)
        any |= uses[i] = uses_r11(graph, i);

    /* That a thread which starts a block uses r11 before it leaves the graph. */
    float chances[MOST_BLOCKS + 1] = {0};
    for (int round = 0; any && round < ROUNDS; round++) {
        for (size_t i = graph->block_count; i-- > 0;) {
            chances[i] = uses[i] ? 1 : chance_behind(graph, i, chances);
            graph->plans[i].keeps_r11 = 2 * chances[i] > 1;
        }
    }
}
