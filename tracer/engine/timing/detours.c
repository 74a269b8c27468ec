#include "detours.h"

#include "core/patches.h"

#include <sys/mman.h>

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

struct detours *detours_new(struct space *space)
{
    struct detours *detours = g_new(struct detours, 1);
    *detours = (struct detours){
        .space = space,
        .sites = address_tree_new(),
        .owners = g_tree_new(compare_keys),
        .changed = g_array_new(false, false, sizeof(program_address)),
        .entry_points = g_hash_table_new(NULL, NULL),
        .trap_bytes = g_hash_table_new(NULL, NULL),
        .shortcuts = g_hash_table_new(NULL, NULL),
    };
    areas_init(&detours->areas);
    detours->areas.protection = PROT_READ | PROT_WRITE;
    near_allocator_init(&detours->allocator, &detours->areas, space);
    context_pool_init(&detours->contexts);
    return detours;
}

void detours_free(struct detours *detours)
{
    FOR_EACH_SITE(site, detours, 0, UINT64_MAX)
        trampoline_clear(&site->trampoline);
    context_pool_clear(&detours->contexts);
    near_allocator_clear(&detours->allocator);
    areas_clear(&detours->areas);
    g_tree_unref(detours->sites);
    g_tree_unref(detours->owners);
    g_array_unref(detours->changed);
    g_hash_table_unref(detours->entry_points);
    g_hash_table_unref(detours->trap_bytes);
    g_hash_table_unref(detours->shortcuts);
    g_free(detours);
}

struct site *detours_find(const struct detours *detours, program_address address)
{
    return g_tree_lookup(detours->sites, GSIZE_TO_POINTER(address));
}

struct site *detours_add(struct detours *detours, program_address address)
{
    struct site *site = g_new(struct site, 1);
    *site = (struct site){.address = address};
    g_tree_insert(detours->sites, GSIZE_TO_POINTER(address), site);
    return site;
}

void detours_require(struct detours *detours, program_address address, unsigned hooks,
                     unsigned roles, uint32_t region)
{
    struct site *site = detours_find(detours, address);
    if (!site)
        site = detours_add(detours, address);
    else if (site->hooks == hooks && site->roles == roles && (hooks || roles))
        return;
    site->hooks = hooks;
    site->roles = roles;
    site->region = region;
    site->failed = false;
    g_array_append_val(detours->changed, address);
}

void detours_note_entry_point(struct detours *detours, program_address address)
{
    if (g_hash_table_add(detours->entry_points, GSIZE_TO_POINTER(address)))
        g_array_append_val(detours->changed, address);
}

void detours_note_built(struct detours *detours, struct site *site)
{
    site->built = true;
    g_tree_insert(detours->owners, GSIZE_TO_POINTER(site->trampoline.end - 1), site);
    if (site->springboard)
        g_tree_insert(detours->owners, GSIZE_TO_POINTER(site->springboard + SPRINGBOARD_BYTES - 1),
                      site);
}

bool detours_can_probe(const struct detours *detours, program_address address)
{
    uint8_t code[INSTRUCTION_MAX_LENGTH];
    const struct instruction_form *form =
        decode(code, space_read_code(detours->space, address, code, sizeof code));
    return form && jump_patch_may_cover(detours->space, address) &&
           jump_patch_may_cover(detours->space, address + form->length - 1);
}

void detours_close_shortcut(struct detours *detours, program_address rel32)
{
    struct patch *patch = patches_find(detours->space, rel32);
    if (g_hash_table_remove(detours->shortcuts, GSIZE_TO_POINTER(rel32)) && patch)
        patches_lift(detours->space, patch);
}

void detours_release_springboard(struct detours *detours, struct site *site)
{
    if (site->springboard) {
        near_allocator_release(&detours->allocator, site->springboard);
        g_tree_remove(detours->owners, GSIZE_TO_POINTER(site->springboard + SPRINGBOARD_BYTES - 1));
    }
    site->springboard = 0;
}

void detours_dismantle(struct detours *detours, struct site *site)
{
    if (!site->built)
        return;
    site->built = false;
    jump_patch_lift(&site->pun.patch, detours->space);
    for (size_t i = 0; i < site->scan.self_call_count; i++)
        detours_close_shortcut(detours, site->scan.self_calls[i]);
    detours_release_springboard(detours, site);
    g_tree_remove(detours->owners, GSIZE_TO_POINTER(site->trampoline.end - 1));
    trampoline_clear(&site->trampoline);
}

const struct trampoline_entry *detours_translate(const struct detours *detours,
                                                 cache_address address)
{
    const struct site *site = address_tree_next(detours->owners, (uint64_t)address);
    if (!site)
        return NULL;
    const struct trampoline *trampoline = &site->trampoline;
    if (site->springboard && address - site->springboard < SPRINGBOARD_BYTES)
        return trampoline_entry_at(trampoline, trampoline->start);
    bool inside = trampoline->start <= address && address < trampoline->end;
    return inside ? trampoline_entry_at(trampoline, address) : NULL;
}

cache_address detours_route(const struct detours *detours, program_address address)
{
    FOR_EACH_SITE(site, detours, address_before(address, JUMP_PATCH_MOST_ROOM), address + 1)
        if (site->built && address < site->address + site->pun.covered)
            return address == site->address ? site->trampoline.probes
                                            : trampoline_copy_of(&site->trampoline, address);
    return 0;
}

cache_address detours_restart_after_switch(const struct detours *detours, program_address address)
{
    FOR_EACH_SITE(site, detours, address_before(address, INSTRUCTION_MAX_LENGTH), address) {
        const struct trampoline *trampoline = &site->trampoline;
        if (site->built && trampoline->restart_clock &&
            trampoline_entry_at(trampoline, trampoline->restart_clock)->original == address)
            return trampoline->restart_clock;
    }
    return 0;
}
