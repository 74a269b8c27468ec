#include "decoding.h"
#include "core/core.h"
#include "graph.h"
#include "scope/hooks.h"
#include "tracer/accesses.h"
#include "tracer/stream.h"

static unsigned kinds_for(const struct cache *cache, enum variant variant)
{
    return hooks_kinds_for(variant_region(variant),
                           variant_outer(variant) != VARIANT_IDLE || cache->keeps_totals,
                           variant_is_excluded(variant));
}

unsigned hooks_at_entry(const struct cache *cache, struct entry entry)
{
    const struct hook *hook = hooks_find(cache->space, entry.address);
    return hook ? hook->kinds & kinds_for(cache, entry.variant) : 0;
}

bool may_switch_stacks(const struct cache *cache, const struct instruction_form *form)
{
    const struct scope *scope = &cache->space->engine->options.scope;
    return form->loads_rsp && (scope->functions || scope->excluded);
}

bool needs_own_graph(const struct cache *cache, const struct instruction_form *form)
{
    /* The record of a switch must be readable before another thread can take the fiber. */
    const struct observer *observer = cache->space->engine->options.observer;
    bool records_switch = form->loads_rsp && observer && observer->wants_stack;
    return form->flow == FLOW_SYSCALL || records_switch || may_switch_stacks(cache, form);
}

static bool only_stepper_records(const struct instruction_form *form)
{
    const struct memory_use *use = form_memory_use(form);
    return use->moves_segment || (form->uses_fs && form->address_32) || use->mask.file == FILE_MMX;
}

static bool is_odd(const struct engine *engine, const struct instruction_form *form)
{
    const struct observer *observer = engine->options.observer;
    return form->uses_gs || form->flow == FLOW_TRANSACTION || form->flow == FLOW_LEGACY_SYSCALL ||
           form->flow == FLOW_TRAP || form->flow == FLOW_FAR ||
           (form->address_32 && (form->repeats || form->rip_relative)) ||
           (observer && observer->wants_addresses && only_stepper_records(form)) ||
           (engine->emulated_queries >> form->query & 1) ||
           (engine->caught && mnemonic_filter_matches(engine->caught, form));
}

/* A target outside user space could be mistaken for an entry with PAST_HOOK set. */
static bool branches_wildly(const struct instruction_form *form, const uint8_t *bytes,
                            program_address address)
{
    return form->traits.branches && !is_indirect(form->flow) &&
           address + form->length + instruction_immediate(form, bytes) >= USER_ADDRESS_LIMIT;
}

bool can_be_copied(const struct cache *cache, const struct instruction_form *form,
                   const uint8_t *bytes, program_address address)
{
    return !is_odd(cache->space->engine, form) && !branches_wildly(form, bytes, address);
}

bool copies_all_plain(const struct cache *cache)
{
    const struct engine *engine = cache->space->engine;
    return !engine->caught &&
           !(engine->options.observer && engine->options.observer->wants_addresses);
}
