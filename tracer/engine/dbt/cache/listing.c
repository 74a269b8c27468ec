#include "listing.h"
#include "arenas.h"
#include "tracer/assembler.h"

#include <inttypes.h>

#define COLUMNS "%-38s %-42s %s"

static const char *const gpr_names[GPR_COUNT] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp",
                                                 "rsi", "rdi", "r8",  "r9",  "r10", "r11",
                                                 "r12", "r13", "r14", "r15"};

struct listing {
    const struct cache *cache;
    const struct fragment *fragment;
    const uint8_t *copy;
    cache_address start; /* of the copy */
    const struct translation_entry *translation;
    size_t shown; /* the original instruction that was listed last, among the fragment's bytes */
};

static program_address original_address(const struct fragment *fragment, size_t at)
{
    const struct block *block = fragment_block_at(fragment, at);
    return block->address + (at - block->at);
}

/* Empty unless the copy has moved on to another of the program's instructions. */
static char *describe_original(struct listing *listing, size_t offset)
{
    const struct fragment *fragment = listing->fragment;
    const struct translation_entry *translation = listing->translation;
    size_t at = translation->at + (translation->verbatim ? offset - translation->offset : 0);
    const struct block *block = fragment_block_at(fragment, at);
    if (translation->pc_kind != BEFORE_BYTE || at == listing->shown ||
        at >= block->at + block->size)
        return g_strdup("");
    listing->shown = at;
    char text[INSTRUCTION_TEXT_SIZE];
    program_address address = original_address(fragment, at);
    instruction_format(fragment->bytes + at, block->at + block->size - at, address, SYNTAX_INTEL,
                       text);
    return g_strdup_printf("%" PRIx64 "  %s", address, text);
}

#define MEMBER(place, type, member)                                                                \
    {                                                                                              \
        place(member), sizeof((type *)0)->member, #member                                          \
    }

/* The name of what lies at this offset from the gs base. */
static char *describe_gs_offset(const struct fragment *fragment, int64_t offset)
{
    static const struct {
        int32_t offset;
        size_t size;
        const char *name;
    } members[] = {
        MEMBER(COMMON, struct common, lookup),
        MEMBER(COMMON, struct common, watched_syscalls),
        MEMBER(COMMON, struct common, watches_all_syscalls),
        MEMBER(CONTEXT, struct shared_context, gap_bytes),
        MEMBER(CONTEXT, struct shared_context, gaps),
        MEMBER(COMMON, struct common, highest_suspended_frame),
        MEMBER(COMMON, struct common, suspended_goroutines),
        MEMBER(CONTEXT, struct shared_context, last_indirect),
        MEMBER(CONTEXT, struct shared_context, return_address),
        MEMBER(CONTEXT, struct shared_context, frames),
        MEMBER(CONTEXT, struct shared_context, lease),
        MEMBER(CONTEXT, struct shared_context, bank),
        MEMBER(CONTEXT, struct shared_context, region),
        MEMBER(CONTEXT, struct shared_context, budget),
        MEMBER(CONTEXT, struct shared_context, stops_at_pause),
        MEMBER(CONTEXT, struct shared_context, call_dated),
        MEMBER(CONTEXT, struct shared_context, record_base),
        MEMBER(CONTEXT, struct shared_context, record_used),
        MEMBER(CONTEXT, struct shared_context, full_granules),
        MEMBER(CONTEXT, struct shared_context, changed_granules),
        MEMBER(CONTEXT, struct shared_context, returns),
    };
    uint64_t counter = (uint64_t)(offset - CONTEXT_AT(counters, fragment->first_counter));
    if (counter / sizeof(uint64_t) < fragment->counter_count)
        return g_strdup_printf("counter %" PRIu64, counter / sizeof(uint64_t));
    uint64_t spill = (uint64_t)(offset - CONTEXT(spills)) / sizeof(uint64_t);
    if (spill < GPR_COUNT)
        return g_strconcat("spilled ", gpr_names[spill], NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if ((uint64_t)(offset - members[i].offset) < members[i].size)
            return g_strdup(members[i].name);
    return NULL;
}

/* Where a branch that ends at `end` leads: an exit, or a place in the copy. NULL if neither. */
static char *describe_target(const struct listing *listing, size_t end, int64_t distance)
{
    static const char *const kinds[] = {[EXIT_MISS] = "lookup",
                                        [EXIT_SYSCALL] = "syscall",
                                        [EXIT_TO_TRACER] = "tracer",
                                        [EXIT_TO_STEPPER] = "stepper",
                                        [EXIT_STALE] = "changed code",
                                        [EXIT_REGION] = "region",
                                        [EXIT_RECORDS_FULL] = "record buffer"};
    const struct fragment *fragment = listing->fragment;
    for (uint32_t i = 0; i < fragment->exit_count; i++) {
        const struct exit *exit = cache_exit(listing->cache, fragment->first_exit + i);
        if (exit->site + REL32_SIZE != fragment->start + end)
            continue;
        return exit->kind == EXIT_DIRECT
                   ? g_strdup_printf("exit to %#" PRIx64, exit->target & ~PAST_HOOK)
                   : g_strconcat("exit: ", kinds[exit->kind], NULL);
    }
    uint64_t target = end + (uint64_t)distance;
    return target <= fragment->size ? g_strdup_printf("+%02" PRIx64, target) : NULL;
}

/* The disassembly, with names in place of the numbers that mean nothing to a reader. */
static char *describe_copy(const struct listing *listing, size_t offset,
                           const struct instruction_form *form)
{
    const uint8_t *bytes = listing->copy + offset;
    char text[INSTRUCTION_TEXT_SIZE];
    instruction_format(bytes, listing->fragment->size - offset, listing->start + offset,
                       SYNTAX_INTEL, text);
    const char *operand = strstr(text, "gs:[");
    g_autofree char *name = NULL;
    /* Records and banks lie at a distance that a register holds. */
    bool is_relative =
        operand && operand[strlen("gs:[")] == 'r' && !g_str_has_prefix(operand, "gs:[rcx");
    if (form && operand && !is_relative)
        name = describe_gs_offset(listing->fragment, instruction_displacement(form, bytes));
    else if (form && branch_target(form, bytes, listing->start + offset))
        name = describe_target(listing, offset + form->length, instruction_immediate(form, bytes));
    if (!name)
        return g_strdup_printf("+%02zx  %s", offset, text);
    if (!operand)
        return g_strdup_printf("+%02zx  %s %s", offset, form->traits.mnemonic, name);
    const char *inside = operand + strlen("gs:["), *end = strchr(operand, ']');
    int registers = (int)(g_str_has_prefix(inside, "r") ? strcspn(inside, "+-]") : 0);
    return g_strdup_printf("+%02zx  %.*s%s%s%.*s%s", offset, (int)(inside - text), text, name,
                           registers ? "+" : "", registers, inside, end);
}

static char *describe_translation_entry(const struct listing *listing)
{
    static const char *const fixups[] = {[CHECKING_CODE] = "a fault of the check",
                                         [RETURN_ADDRESS_DUE] = "the return address",
                                         [ITERATIONS_TO_COME] = "iterations",
                                         [ITERATIONS_LEFT] = "iterations",
                                         [RCX_FROM_SYSCALL] = "rcx",
                                         [STACK_SOILED] = "the stack",
                                         [RSP_LOADED] = "a switch of stacks"};
    const struct translation_entry *translation = listing->translation;
    GString *text = g_string_new(NULL);
    if (translation->pc_kind == BEFORE_BYTE)
        g_string_printf(text, "%s %" PRIx64, translation->verbatim ? "from" : "at",
                        original_address(listing->fragment, translation->at));
    else
        g_string_append(text, translation->pc_kind == AT_EXIT ? "at the exit's target" : "at r11");
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        if (translation->spilled >> gpr & 1)
            g_string_append_printf(text, ", restore %s", gpr_names[gpr]);
    if (translation->counted)
        g_string_append(text, ", uncount");
    if (translation->stack_words)
        g_string_append_printf(text, ", rsp %+d",
                               -translation->stack_words * (int)sizeof(uint64_t));
    if (translation->pending_fixup)
        g_string_append_printf(text, ", fix %s", fixups[translation->pending_fixup]);
    return g_string_free(text, false);
}

GPtrArray *listing_of(const struct cache *cache, const struct fragment *fragment)
{
    g_autofree struct translation_entry *entries =
        translation_entries_unpack(fragment->translations, fragment->translation_count);
    struct listing listing = {cache,
                              fragment,
                              fragment->arena->area.view + fragment->start,
                              arena_address(fragment->arena, fragment->start),
                              entries,
                              SIZE_MAX};
    const struct translation_entry *next = entries, *end = next + fragment->translation_count;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, g_strdup_printf(COLUMNS, "original", "copy", "translation entry"));
    for (size_t offset = 0; offset < fragment->size;) {
        bool has_entry = next < end && next->offset <= offset;
        while (next < end && next->offset <= offset)
            listing.translation = next++;
        const struct instruction_form *form =
            decode(listing.copy + offset, fragment->size - offset);
        g_autofree char *original = describe_original(&listing, offset);
        g_autofree char *copy = describe_copy(&listing, offset, form);
        g_autofree char *entry = has_entry ? describe_translation_entry(&listing) : g_strdup("");
        g_ptr_array_add(lines, g_strdup_printf(COLUMNS, original, copy, entry));
        offset += form ? form->length : 1;
    }
    return lines;
}
