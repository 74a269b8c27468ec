/* The fragments at hooks. Most ask the tracer. Where regions open often, they enter and leave the
 * region inline, by going on in another variant. */
#include "core/core.h"
#include "emit.h"
#include "scope/hooks.h"

/* Returns the address to go on at. */
static uint64_t emit_passing_hook(struct emitter *emitter, const struct hook *hook)
{
    if (!(hook->kinds & HOOK_MARKS))
        return hook->address | PAST_HOOK;
    if (hook->mark_ebx)
        asm_set(&emitter->code, GPR_RBX, hook->mark_ebx);
    return hook->address + MARK_LENGTH;
}

/* Puts the hook's region in the context, with its bank. */
static void emit_choose_region(struct emitter *emitter, const struct hook *hook)
{
    struct code *code = &emitter->code;
    struct cache *cache = emitter->cache;
    if (hook->kinds & HOOK_ASKING) {
        emit_restore(emitter, GPR_RCX);
        emit_exit(emitter, EXIT_REGION, hook->address);
        return;
    }
    uint32_t region = hooks_opened_region(cache->space, hook, 0);
    asm_store_constant_32(code, CONTEXT(region), region);
    if (!cache->mode.banks)
        return;
    asm_load(code, GPR_RCX, CONTEXT_AT(counters, cache_bank_word(cache, region)));
    asm_store(code, CONTEXT(bank), GPR_RCX);
    uint8_t *has_bank = asm_skip_far_unless_rcx_zero(code);
    emit_exit(emitter, EXIT_REGION, hook->address);
    asm_land_far(code, has_bank);
}

/* The store to the lease opens the region; all before it can be undone or done again. */
static void emit_open(struct emitter *emitter, const struct hook *hook)
{
    struct code *code = &emitter->code;
    enum variant variant = variant_of_region(hooks_opened_kind(hook));
    emitter->draft.opens_region = true;
    emitter->draft.is_banked = emitter->cache->mode.banks;
    emitter_add_stub_counter(emitter);
    emit_spill(emitter, GPR_RCX);
    asm_load(code, GPR_RCX, CONTEXT(lease));
    uint8_t *some = asm_skip_far_unless_rcx_zero(code);
    emit_exit(emitter, EXIT_TO_TRACER, 0);
    asm_land_far(code, some);
    emit_choose_region(emitter, hook);
    record_region_entry(emitter, hook->address);
    emit_spill(emitter, GPR_RCX);
    if (variant == VARIANT_CALL)
        emit_adopt_call(emitter, variant);
    else
        asm_store(code, FRAME(variant, entry_rsp), GPR_RSP);
    emit_count(emitter, 0, INCREMENT_IN_BRANCH);
    asm_load(code, GPR_RCX, CONTEXT(lease));
    asm_add_constant(code, GPR_RCX, GPR_RCX, -1);
    struct entry inside = {emit_passing_hook(emitter, hook), variant};
    asm_store(code, CONTEXT(lease), GPR_RCX);
    emit_leave(emitter, inside);
}

static bool try_open(struct emitter *emitter, const struct hook *hook)
{
    const struct cache *cache = emitter->cache;
    if (!cache->mode.inline_regions || emitter->graph->entry.variant != VARIANT_IDLE)
        return false;
    if (!cache->mode.banks &&
        ((hook->kinds & HOOK_ASKING) ||
         hooks_opened_region(cache->space, hook, 0) != cache->space->engine->regions->first_used))
        return false;
    emit_open(emitter, hook);
    return true;
}

static void emit_exclude(struct emitter *emitter, const struct hook *hook)
{
    enum variant variant = emitter->graph->entry.variant + VARIANT_EXCLUDED;
    record_exclusion(emitter, hook->address);
    emit_spill(emitter, GPR_RCX);
    emit_adopt_call(emitter, variant);
    emit_restore(emitter, GPR_RCX);
    emit_leave(emitter, (struct entry){emit_passing_hook(emitter, hook), variant});
}

/* Deeper calls of a recursion, and other threads, pass a debugger's goal without a stop. */
static void emit_goal(struct emitter *emitter, const struct hook *hook)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    put_rsp_at_most(code, 1, CONTEXT(goal_rsp));
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_TRACER);
    emit_restore(emitter, GPR_RCX);
    emit_leave(emitter,
               (struct entry){emit_passing_hook(emitter, hook), emitter->graph->entry.variant});
}

static bool try_inline(struct emitter *emitter, const struct hook *hook, unsigned kinds)
{
    enum variant variant = emitter->graph->entry.variant;
    if ((kinds & (HOOK_INTERNAL | HOOK_GO_YIELD | HOOK_LOST_CALL)) ||
        ((kinds & HOOK_GO_RESUME) && (variant_has_frame(variant) || kinds != HOOK_GO_RESUME)) ||
        ((kinds & HOOK_EXCLUDED) && (kinds & (HOOK_STOP | HOOK_MARKS))))
        return false;
    if (kinds & HOOK_GO_RESUME)
        emit_goroutine_check(emitter);
    if (kinds & HOOK_EXCLUDED) {
        emit_exclude(emitter, hook);
        return true;
    }
    if ((kinds & HOOK_OPENERS) && variant_region(variant) == REGION_NONE &&
        !variant_is_excluded(variant))
        return try_open(emitter, hook);
    bool closes = (kinds & HOOK_STOP) ||
                  (variant_region(variant) == REGION_MARKS && (kinds & HOOK_STOP_MARK));
    if (closes && (!emitter->cache->mode.inline_regions || variant_is_excluded(variant)))
        return false;
    if (closes)
        record_region_exit(emitter);
    /* Outside the region, the same hook may open the next one, and a stop mark just runs. */
    if (closes)
        emit_leave(emitter, (struct entry){hook->address, VARIANT_IDLE});
    else
        emit_leave(emitter, (struct entry){emit_passing_hook(emitter, hook), variant});
    return true;
}

void emit_hook(struct emitter *emitter, unsigned kinds)
{
    const struct hook *hook = hooks_find(emitter->cache->space, emitter->graph->entry.address);
    if (kinds == HOOK_GOAL)
        emit_goal(emitter, hook);
    else if (!try_inline(emitter, hook, kinds))
        emit_exit(emitter, EXIT_TO_TRACER, 0);
}
