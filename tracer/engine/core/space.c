#include "core.h"
#include "forced_writes.h"
#include "moved_text.h"
#include "objects.h"
#include "patches.h"
#include "rseq.h"
#include "tracer/encodings.h"
#include "uprobes.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

static void inherit(struct space *child, const struct space *parent)
{
    patches_undo_in_copy(parent, child->memory);
    call_rules_inherit(&child->call_rules, &parent->call_rules);
    uprobes_inherit(child, parent);
    g_array_append_vals(child->code, parent->code->data, parent->code->len);
    g_array_append_vals(child->vacated_text, parent->vacated_text->data, parent->vacated_text->len);
    child->is_forked = true;
    child->watches_opens = parent->watches_opens;
    child->may_force_writes = parent->may_force_writes;
    child->has_rseq = parent->has_rseq;
    child->rseq_signature = parent->rseq_signature;
    if (child->strategy->fork)
        child->strategy->fork(child, parent);
    NOTIFY_LAYERS(child->engine, space_forked, child, parent);
}

struct space *space_new(struct engine *engine, pid_t pid, const struct space *parent,
                        GError **error)
{
    struct memory *memory = memory_open(pid, error);
    if (!memory)
        return NULL;
    struct space *space = g_new(struct space, 1);
    *space = (struct space){
        .engine = engine,
        .strategy = engine->strategy,
        .memory = memory,
        .pid = pid,
        .threads = g_ptr_array_new(),
        .code = g_array_new(false, false, sizeof(struct code_range)),
        .code_stale = true,
        .entry = parent ? parent->entry : process_auxiliary_value(pid, AT_ENTRY),
        .interpreter = parent ? parent->interpreter : process_auxiliary_value(pid, AT_BASE),
        .vacated_text = g_array_new(false, false, sizeof(struct code_range)),
        .uprobes = g_hash_table_new(NULL, NULL),
        .patches = address_tree_new(),
        .past_patches = address_tree_new(),
        .sections = address_tree_new(),
        .searched_for_sections = g_hash_table_new(NULL, NULL),
    };
    call_rules_init(&space->call_rules);
    NOTIFY_LAYERS(engine, space_opened, space);
    g_ptr_array_add(engine->spaces, space);
    if (parent)
        inherit(space, parent);
    return space;
}

void space_free(struct space *space)
{
    if (space->strategy->close)
        space->strategy->close(space);
    if (space->generated)
        object_process_ended(space->generated->object);
    NOTIFY_LAYERS(space->engine, space_closing, space);
    call_rules_clear(&space->call_rules);
    memory_close(space->memory);
    g_ptr_array_unref(space->threads);
    g_array_unref(space->code);
    g_array_unref(space->vacated_text);
    g_hash_table_unref(space->uprobes);
    g_tree_unref(space->patches);
    g_tree_unref(space->past_patches);
    g_tree_unref(space->sections);
    g_hash_table_unref(space->searched_for_sections);
    g_free(space);
}

static struct code_range describe(struct space *space, const struct mapping *mapping)
{
    struct code_range range = {.addresses = {mapping->start, mapping->end},
                               .inode = mapping->inode,
                               .shared = mapping->shared,
                               .is_anonymous = !mapping->inode && !mapping->shared,
                               .is_writable = mapping->writable,
                               .known = objects_mapped(space, mapping)};
    object_address address = 0;
    if (range.known && object_address_of_offset(range.known->object, mapping->offset, &address)) {
        range.bias = mapping->start - address;
        range.known->is_interpreter |= space->interpreter && range.bias == space->interpreter;
    } else {
        range.known = objects_generated(space);
        range.generated = true;
        forced_writes_watch(space);
    }
    /* Execute-only memory could not be compared with its copy anyway. */
    range.stable = !mapping->writable && !mapping->shared &&
                   (!range.generated || !mapping->readable ||
                    (range.is_anonymous && !space->may_force_writes));
    return range;
}

bool is_same_code(const struct code_range *a, const struct code_range *b)
{
    return a->known == b->known && a->bias == b->bias && a->stable == b->stable &&
           a->is_writable == b->is_writable;
}

/* Calls `action` for the parts of `range` that no like range of `others` covers. */
static void for_each_difference(struct space *space, const struct code_range *range,
                                const GArray *others,
                                void (*action)(struct space *, struct address_range))
{
    struct address_range rest = range->addresses;
    for (guint i = code_ranges_next(others, rest.start); i < others->len; i++) {
        const struct code_range *other = &g_array_index(others, struct code_range, i);
        if (other->addresses.start >= rest.end)
            break;
        if (!is_same_code(range, other))
            continue;
        if (rest.start < other->addresses.start)
            action(space, (struct address_range){rest.start, other->addresses.start});
        rest.start = other->addresses.end;
    }
    if (rest.start < rest.end)
        action(space, rest);
}

void space_forget_copies(struct space *space, struct address_range addresses)
{
    if (space->strategy->forget_code)
        space->strategy->forget_code(space, addresses);
}

void space_forget_code(struct space *space, struct address_range addresses)
{
    space_forget_copies(space, addresses);
    patches_forget(space, addresses);
}

static void drop_code(struct space *space, struct address_range addresses)
{
    const struct code_range *now = space_find_code(space, addresses.start);
    LOG(space->engine->diagnostics, LOG_MAPPINGS, "process %d drops %#" PRIx64 "-%#" PRIx64,
        space->pid, addresses.start, addresses.end);
    if (now && !now->generated && !now->moved)
        patches_warn_if_lost(space, addresses);
    uprobes_forget(space, addresses);
    space_forget_code(space, addresses);
    NOTIFY_LAYERS(space->engine, code_dropped, space, addresses);
    rseq_forget(space, addresses);
    if (range_contains(addresses, space->syscall_instruction))
        space->syscall_instruction = 0;
}

static void add_code(struct space *space, struct address_range addresses)
{
    const struct code_range *range = space_find_code(space, addresses.start);
    LOG(space->engine->diagnostics, LOG_MAPPINGS,
        "process %d has %#" PRIx64 "-%#" PRIx64 " of %s%s", space->pid, addresses.start,
        addresses.end, object_name(range->known->object),
        range->stable ? "" : ", which may change unseen");
    if (range->moved)
        patches_undo_in_moved_text(space, addresses);
    if (space->strategy->add_code)
        space->strategy->add_code(space, range);
    NOTIFY_LAYERS(space->engine, code_added, space, addresses);
}

bool space_has_ours_in(const struct space *space, struct address_range addresses)
{
    return space->strategy->occupies && space->strategy->occupies(space, addresses);
}

static bool is_programs_code(const struct space *space, const struct mapping *mapping)
{
    struct address_range addresses = {mapping->start, mapping->end};
    return mapping->executable && (int64_t)mapping->start >= 0 &&
           !(mapping->shared && space_has_ours_in(space, addresses));
}

static GArray *read_mappings(struct space *space)
{
    GArray *mappings = memory_mappings(space->memory);
    for (guint i = 0; mappings->len == 0 && i < space->threads->len; i++) {
        const struct thread *thread = space->threads->pdata[i];
        if (!thread_is_stopped(thread))
            continue;
        memory_reopen_mappings(space->memory, thread->tracee.tid);
        g_array_unref(mappings);
        mappings = memory_mappings(space->memory);
    }
    return mappings;
}

static void announce_changes(struct space *space, const GArray *before, const GArray *after)
{
    for (guint i = 0; i < before->len; i++)
        for_each_difference(space, &g_array_index(before, struct code_range, i), after, drop_code);
    for (guint i = 0; i < after->len; i++)
        for_each_difference(space, &g_array_index(after, struct code_range, i), before, add_code);
}

static GArray *describe_code(struct space *space, const GArray *mappings)
{
    GArray *code = g_array_new(false, false, sizeof(struct code_range));
    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (is_programs_code(space, mapping)) {
            struct code_range range = describe(space, mapping);
            g_array_append_val(code, range);
        }
    }
    return code;
}

void space_refresh(struct space *space)
{
    if (!space->code_stale)
        return;
    SPEND_TIME_ON(space->engine->diagnostics, PURPOSE_SYMBOLS);
    space->code_stale = false;
    g_autoptr(GArray) mappings = read_mappings(space);
    if (mappings->len == 0)
        return;
    GArray *code = describe_code(space, mappings);
    moved_text_recognise(space, code, mappings);
    g_autoptr(GArray) before = space->code;
    space->code = code;
    const struct code_range *main_range = space_find_code(space, space->entry);
    if (main_range)
        main_range->known->is_program = true;
    if (!space->engine->main_program && main_range)
        space->engine->main_program = main_range->known;
    announce_changes(space, before, code);
}

/* Replaces the ranges that overlap `addresses`, if they and their successors are all generated. */
static bool refresh_generated(struct space *space, struct address_range addresses)
{
    g_autoptr(GArray) before = g_array_new(false, false, sizeof(struct code_range));
    /* The kernel may have merged a mapping with the ranges next to it. */
    guint first = code_ranges_next(space->code, addresses.start - 1);
    for (guint i = first; i < space->code->len; i++) {
        const struct code_range *range = &g_array_index(space->code, struct code_range, i);
        if (range->addresses.start > addresses.end)
            break;
        if (!range->generated)
            return false;
        g_array_append_vals(before, range, 1);
    }
    if (before->len > 0) {
        addresses.start =
            MIN(addresses.start, g_array_index(before, struct code_range, 0).addresses.start);
        addresses.end = MAX(
            addresses.end, g_array_index(before, struct code_range, before->len - 1).addresses.end);
    }
    g_autoptr(GArray) mappings =
        memory_anonymous_mappings(space->memory, addresses.start, addresses.end);
    if (!mappings)
        return false;
    g_autoptr(GArray) after = describe_code(space, mappings);
    if (after->len > 0 &&
        (g_array_index(after, struct code_range, 0).addresses.start < addresses.start ||
         g_array_index(after, struct code_range, after->len - 1).addresses.end > addresses.end))
        return false;
    g_array_insert_vals(g_array_remove_range(space->code, first, before->len), first, after->data,
                        after->len);
    announce_changes(space, before, after);
    return true;
}

void space_refresh_in(struct space *space, struct address_range addresses)
{
    space->code_stale =
        space->code_stale || space->vacated_text->len > 0 || !refresh_generated(space, addresses);
    space_refresh(space);
}

const struct code_range *space_require_code(struct space *space, program_address address)
{
    space->code_stale |= !space_find_code(space, address);
    space_refresh(space);
    const struct code_range *range = space_find_code(space, address);
    if (range && space->has_rseq)
        rseq_search(space, range);
    return range;
}

void space_check_patches(struct space *space)
{
    if (!patches_overlapping(space, EVERYWHERE))
        return;
    space->code_stale = true;
    space_refresh(space);
    patches_warn_if_lost(space, EVERYWHERE);
}

static program_address find_syscall(const struct space *space, struct address_range addresses)
{
    static const uint8_t syscall[SYSCALL_LENGTH] = {SYSCALL};
    uint8_t page[PAGE_BYTES];
    for (program_address address = addresses.start; address < addresses.end;
         address += sizeof page) {
        size_t size =
            memory_read(space->memory, address, page, MIN(sizeof page, addresses.end - address));
        const uint8_t *found = memmem(page, size, syscall, sizeof syscall);
        if (found)
            return address + (size_t)(found - page);
    }
    return 0;
}

/* Looks first where another process had one. */
static program_address recall_syscall(const struct space *space, const struct code_range *range)
{
    program_address found = range->known->syscall_instruction + range->bias;
    if (!range_contains(range->addresses, found) ||
        !find_syscall(space, range_at(found, SYSCALL_LENGTH)))
        found = find_syscall(space, range->addresses);
    range->known->syscall_instruction = found - range->bias;
    return found;
}

program_address space_syscall_instruction(struct space *space)
{
    space_refresh(space);
    /* The vDSO and the loader lie highest, and both have one. */
    for (guint i = space->code->len; i-- > 0 && !space->syscall_instruction;) {
        const struct code_range *range = &g_array_index(space->code, struct code_range, i);
        if (range->stable && !range->generated)
            space->syscall_instruction = recall_syscall(space, range);
    }
    return space->syscall_instruction;
}
