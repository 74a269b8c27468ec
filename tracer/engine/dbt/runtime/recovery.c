#include "recovery.h"
#include "collection.h"
#include "core/core.h"
#include "dbt/cache/links.h"
#include "fast_space.h"
#include "scope/fibers.h"

struct place {
    struct fragment *fragment; /* NULL after a miss */
    struct translation_entry translation;
    const struct exit *exit; /* that the thread has taken, or NULL */
};

static bool place_of_exit(const struct cache *cache, uint32_t number, struct place *place)
{
    if (number >= cache->exits->len)
        return false;
    const struct exit *exit = cache_exit(cache, number);
    *place = (struct place){exit->fragment, exit->state, exit};
    return true;
}

static bool place_in_zone(const struct zone *zone, uint32_t offset, struct place *place)
{
    guint low = 0;
    for (guint high = zone->owners->len; high - low > 1;) {
        guint middle = (low + high) / 2;
        *(((const struct fragment *)zone->owners->pdata[middle])->start <= offset ? &low : &high) =
            middle;
    }
    struct fragment *fragment = zone->owners->pdata[low];
    offset -= fragment->start;
    g_autofree struct translation_entry *entries =
        translation_entries_unpack(fragment->translations, fragment->translation_count);
    const struct translation_entry *translation = entries + fragment->translation_count - 1;
    while (translation->offset > offset)
        translation--;
    *place = (struct place){fragment, *translation, NULL};
    if (translation->verbatim)
        place->translation.at += offset - translation->offset;
    return offset < fragment->size;
}

static bool find_place(const struct cache *cache, struct thread *thread, cache_address copy,
                       struct place *place)
{
    const struct arena *arena = arenas_find(cache, copy);
    if (!arena)
        return false;
    if (copy < arena->waiting.end) {
        waiting_leave(&arena->waiting, context_of(thread)->shared, thread_registers(thread));
        return place_of_exit(cache, context_of(thread)->shared->request, place);
    }
    uint32_t offset = (uint32_t)(copy - arena_address(arena, 0));
    for (enum zone_kind kind = 0; kind < ZONE_WORDS; kind++) {
        const struct zone *zone = &arena->zones[kind];
        if (offset < zone->start || offset >= zone->next)
            continue;
        if (kind != ZONE_EXIT_STUBS)
            return place_in_zone(zone, offset, place);
        void *number = zone->owners->pdata[(offset - zone->start) / EXIT_STUB_SIZE];
        return place_of_exit(cache, GPOINTER_TO_UINT(number), place);
    }
    return false;
}

static bool is_canonical(uint64_t address)
{
    return address + USER_ADDRESS_LIMIT < 2 * USER_ADDRESS_LIMIT;
}

/* Puts the thread back before a branch that would have faulted, for the stepper to try it. */
static bool undo_wild_branch(const struct cache *cache, struct thread *thread, struct place *place)
{
    if (!place_of_exit(cache, context_of(thread)->shared->last_indirect, place) ||
        place->exit->kind != EXIT_INDIRECT)
        return false;
    thread_registers(thread)->rsp -= place->exit->target;
    const struct block *block = fragment_block_at(place->fragment, place->translation.at);
    if (block->ending == ENDS_GUESSING)
        context_bank_for(context_of(thread), place->fragment)
            ->counters[place->fragment->first_counter + block->counters[WAY_TAKEN]]--;
    return true;
}

static struct entry next_entry(const struct cache *cache, const struct place *place,
                               const struct user_regs_struct *registers)
{
    const struct fragment *fragment = place->fragment;
    uint16_t at = place->translation.at;
    if (place->translation.pc_kind == IN_LOOKUP)
        return (struct entry){registers->r11, at};
    if (place->translation.pc_kind == AT_EXIT)
        return exit_target(cache_exit(cache, fragment->first_exit + at));
    if (at == 0)
        return fragment->entry;
    const struct block *block = fragment_block_at(fragment, at);
    return (struct entry){block->address + (at - block->at), fragment->entry.variant};
}

static void restore_registers(struct thread *thread, const struct translation_entry *translation,
                              struct entry next)
{
    struct user_regs_struct *registers = thread_registers(thread);
    const struct shared_context *shared = context_of(thread)->shared;
    if (is_canonical(next.address))
        thread_arrive(thread);
    else
        thread_pass_hook(thread);
    registers->rip = thread->hook_passed ? next.address & ~PAST_HOOK : next.address;
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        if (translation->spilled >> gpr & 1)
            *register_by_number(registers, gpr) = shared->spills[gpr];
    registers->rsp -= translation->stack_words * sizeof(program_address);
    if (translation->pending_fixup == RCX_FROM_SYSCALL)
        registers->rcx = registers->rip;
}

static void restore_frame(struct open_region *call, const struct call_frame *frame)
{
    call->entry_rsp = frame->entry_rsp;
    call->left_at = frame->left_at;
    call->goroutine = frame->goroutine;
    call->depth = frame->depth;
}

static void restore_region(const struct cache *cache, struct thread *thread, enum variant variant)
{
    const struct shared_context *shared = context_of(thread)->shared;
    struct open_region *region = &thread->scope->region;
    if (cache->mode.inline_regions && shared->region < thread->engine->regions->counts->len)
        *region = (struct open_region){variant_region(variant), shared->region,
                                       .skipped = context_of(thread)->lease.skipped};
    restore_frame(region, &shared->frames[false]);
    thread->scope->exclusion = (struct open_region){
        variant_is_excluded(variant) ? REGION_CALL : REGION_NONE, EXCLUDED_REGION, .skipped = true};
    restore_frame(&thread->scope->exclusion, &shared->frames[true]);
}

/* Takes back the block in which the thread stands, and counts the part that has run directly. */
static void restore_counts(struct cache *cache, struct thread *thread, const struct place *place)
{
    const struct fragment *fragment = place->fragment;
    const struct translation_entry *translation = &place->translation;
    uint64_t *counters =
        context_bank_for(context_of(thread), fragment)->counters + fragment->first_counter;
    const struct block *block = fragment_block_at(fragment, translation->at);
    if (translation->counted)
        counters[block->counters[WAY_THROUGH]]--;
    bool is_idle = variant_outer(fragment->entry.variant) == VARIANT_IDLE;
    if ((is_idle && !cache->keeps_totals) || block->size == 0)
        return;
    if (translation->pending_fixup == ITERATIONS_TO_COME ||
        translation->pending_fixup == ITERATIONS_LEFT)
        counters[block->iterations] -= thread_registers(thread)->rcx;
    collect_prefix(cache, thread, fragment, block, translation->at);
}

static bool is_raised_by_instruction(const siginfo_t *info)
{
    int signal = info->si_signo;
    return info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
                                 signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS);
}

static void restore_signal(struct cache *cache, struct thread *thread, const struct place *place,
                           cache_address copy)
{
    siginfo_t info;
    if (!thread->signals.due || !tracee_get_siginfo(&thread->tracee, &info) ||
        !is_raised_by_instruction(&info))
        return;
    /* The fault is ours if it is the check's, which reads the program's code. */
    if (place->translation.pending_fixup == CHECKING_CODE) {
        thread->signals.due = 0;
        thread_require_step(thread, true);
        cache->space->code_stale = true;
        links_retire(cache, place->fragment);
    } else if (GPOINTER_TO_SIZE(info.si_addr) == copy) {
        info.si_addr = GSIZE_TO_POINTER(thread_registers(thread)->rip);
        tracee_set_siginfo(&thread->tracee, &info);
    }
}

/* A branch has been done but for the jump. A return's push faults only on a stack that is
 * read-only. */
static void finish_lookup(struct thread *thread, struct translation_entry *translation)
{
    struct user_regs_struct *registers = thread_registers(thread);
    registers->rsp -= translation->stack_words * sizeof(program_address);
    translation->stack_words = 0;
    if (translation->pending_fixup == STACK_SOILED)
        memory_write(thread->space->memory, registers->rsp - sizeof(program_address),
                     &registers->r11, sizeof registers->r11);
    if (translation->pending_fixup == RETURN_ADDRESS_DUE)
        memory_write(thread->space->memory, registers->rsp,
                     &context_of(thread)->shared->return_address, sizeof(program_address));
    siginfo_t info;
    if (thread->signals.due == SIGSEGV && tracee_get_siginfo(&thread->tracee, &info) &&
        is_raised_by_instruction(&info))
        thread->signals.due = 0;
}

static void honour_exit(struct cache *cache, struct thread *thread, const struct exit *exit)
{
    if (exit->kind == EXIT_STALE ||
        (exit->kind == EXIT_TO_STEPPER && exit->fragment->is_odd && exit->fragment->can_change))
        links_retire(cache, exit->fragment);
    /* The thread comes to the system call again, in a cache of its own. */
    if (exit->kind == EXIT_SYSCALL && fast_state(thread->space)->must_leave)
        return;
    if (exit->kind != EXIT_DIRECT && exit->kind != EXIT_MISS && exit->kind != EXIT_TO_TRACER &&
        exit->kind != EXIT_REGION)
        thread_require_step(thread, true);
}

bool recover(struct cache *cache, struct thread *thread)
{
    const struct user_regs_struct *registers = thread_registers(thread);
    cache_address copy = (cache_address)registers->rip;
    struct place place;
    if (!find_place(cache, thread, copy, &place))
        return false;
    if (place.translation.pc_kind == IN_LOOKUP) {
        finish_lookup(thread, &place.translation);
        if (!is_canonical(registers->r11) && !undo_wild_branch(cache, thread, &place))
            return false;
    } else if (place.translation.pending_fixup == RETURN_ADDRESS_DUE) {
        memory_write(thread->space->memory, registers->rsp, &registers->r11, sizeof registers->r11);
    }
    struct entry next = next_entry(cache, &place, registers);
    restore_registers(thread, &place.translation, next);
    restore_region(cache, thread, next.variant);
    ring_end(thread, place.fragment, &place.translation);
    if (place.translation.pc_kind == BEFORE_BYTE)
        restore_counts(cache, thread, &place);
    if (place.exit)
        honour_exit(cache, thread, place.exit);
    restore_signal(cache, thread, &place, copy);
    if (place.translation.pending_fixup == RSP_LOADED && place.translation.at > 0)
        fibers_after_load(thread, context_of(thread)->shared->rsp_before);
    return true;
}
