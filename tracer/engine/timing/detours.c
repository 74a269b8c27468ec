#include "detours.h"

#include "../core.h"
#include "../hooks.h"
#include "../patches.h"
#include "measurements.h"

#include <inttypes.h>
#include <string.h>

enum {
    DOOR_REACH = JUMP_BYTES + INSTRUCTION_MAX_LENGTH,
    NEIGHBOURHOOD = 16,
    ATTEMPTS = 256,
    ATTEMPTS_PER_NEIGHBOUR = 16,
};

#define KEY(address) GSIZE_TO_POINTER(address)

#define FOR_EACH_SITE(each, detours, from, to)                                                     \
    for (struct site * (each) = address_tree_next((detours)->sites, from);                         \
         (each) && (each)->address < (to);                                                         \
         (each) = address_tree_next((detours)->sites, (each)->address + 1))

struct owner {
    struct address_range addresses;
    const struct site *site;
};

struct detours *detours_new(struct space *space)
{
    struct detours *detours = g_new(struct detours, 1);
    *detours = (struct detours){
        .space = space,
        .territory = territory_new(space),
        .sites = address_tree_new(),
        .owners = address_tree_new(),
        .changed = g_array_new(false, false, sizeof(program_address)),
        .entrances = g_hash_table_new(NULL, NULL),
        .guards = g_hash_table_new(NULL, NULL),
        .shortcuts = g_hash_table_new(NULL, NULL),
    };
    return detours;
}

void detours_free(struct detours *detours)
{
    FOR_EACH_SITE(site, detours, 0, UINT64_MAX)
    trampoline_clear(&site->trampoline);
    territory_free(detours->territory);
    g_tree_unref(detours->sites);
    g_tree_unref(detours->owners);
    g_array_unref(detours->changed);
    g_hash_table_unref(detours->entrances);
    g_hash_table_unref(detours->guards);
    g_hash_table_unref(detours->shortcuts);
    g_free(detours);
}

struct site *detours_find(const struct detours *detours, program_address address)
{
    return g_tree_lookup(detours->sites, KEY(address));
}

static struct site *add_site(struct detours *detours, program_address address)
{
    struct site *site = g_new(struct site, 1);
    *site = (struct site){.address = address, .shape = shape_around(detours->space, address)};
    g_tree_insert(detours->sites, KEY(address), site);
    return site;
}

void detours_require(struct detours *detours, program_address address, unsigned hooks,
                     unsigned roles, uint32_t region)
{
    struct site *site = detours_find(detours, address);
    if (!site)
        site = add_site(detours, address);
    else if (site->hooks == hooks && site->roles == roles && (hooks || roles))
        return;
    site->hooks = hooks;
    site->roles = roles;
    site->region = region;
    site->failed = false;
    g_array_append_val(detours->changed, address);
}

void detours_note_entrance(struct detours *detours, program_address address)
{
    if (g_hash_table_add(detours->entrances, KEY(address)))
        g_array_append_val(detours->changed, address);
}

static program_address before(program_address address, size_t distance)
{
    return address - MIN(address, distance);
}

/* Taking detours down */

static void lift(struct detours *detours, program_address address)
{
    struct patch *patch = patches_find(detours->space, address);
    if (patch)
        patches_lift(detours->space, patch);
}

static void close_shortcut(struct detours *detours, program_address address)
{
    if (g_hash_table_remove(detours->shortcuts, KEY(address)))
        lift(detours, address);
}

static void release_landing(struct detours *detours, struct site *site)
{
    if (site->landing) {
        territory_release_landing(detours->territory, site->landing);
        g_tree_remove(detours->owners, KEY(site->landing + LANDING_BYTES - 1));
    }
    site->landing = 0;
}

static void dismantle(struct detours *detours, struct site *site)
{
    if (!site->built)
        return;
    site->built = false;
    for (size_t at = 0; at < site->door.size; at += PATCH_MAX_SIZE)
        lift(detours, site->address + at);
    for (size_t i = 0; i < site->shape.self_call_count; i++)
        close_shortcut(detours, site->shape.self_calls[i]);
    release_landing(detours, site);
    g_tree_remove(detours->owners, KEY(site->trampoline.address + site->trampoline.code->len - 1));
    trampoline_clear(&site->trampoline);
}

/* A group is the sites that are built together, from the highest address down. */
static int compare_descending(const void *a, const void *b)
{
    return (*(struct site *const *)a)->address < (*(struct site *const *)b)->address ? 1 : -1;
}

static void take(struct detours *detours, GPtrArray *group, struct site *site);

static void take_dependants(struct detours *detours, GPtrArray *group, program_address address)
{
    FOR_EACH_SITE(site, detours, before(address, LONGEST_COPY), address)
    if (site->built && site->address + site->extent > address)
        take(detours, group, site);
}

static void take(struct detours *detours, GPtrArray *group, struct site *site)
{
    if (g_ptr_array_find(group, site, NULL))
        return;
    dismantle(detours, site);
    site->attempts = 0;
    g_ptr_array_add(group, site);
    g_ptr_array_sort(group, compare_descending);
    take_dependants(detours, group, site->address);
}

/* Designing doors */

static bool can_patch(const struct detours *detours, program_address address)
{
    const struct code_range *range = space_find_code(detours->space, address);
    return range && !range->generated && !range->shared;
}

static bool can_probe(const struct detours *detours, program_address address)
{
    uint8_t code[INSTRUCTION_MAX_LENGTH];
    const struct instruction_form *form =
        decode(code, space_read_code(detours->space, address, code, sizeof code));
    return form && can_patch(detours, address) && can_patch(detours, address + form->length - 1);
}

static GRand *random_of(const struct detours *detours)
{
    return detours->space->engine->options.timing->random;
}

static bool is_entered(const struct detours *detours, const struct site *site, size_t offset)
{
    program_address address = site->address + offset;
    const struct code_range *range = space_find_code(detours->space, site->address);
    return (offset < SHAPE_NEARBY && site->shape.entrances >> offset & 1) ||
           detours_find(detours, address) ||
           g_hash_table_contains(detours->entrances, KEY(address)) ||
           object_has_symbol_in(range->known->object, address - range->bias,
                                address - range->bias + 1);
}

static bool is_padding(const struct instruction_form *form)
{
    return g_str_equal(form->traits.mnemonic, "nop") || form->flow == FLOW_TRAP;
}

static bool is_in_segment(const struct detours *detours, program_address address)
{
    const struct code_range *range = space_find_code(detours->space, address);
    size_t count;
    const struct code_segment *segments = object_code(range->known->object, &count);
    for (size_t i = 0; i < count; i++)
        if (address - range->bias - segments[i].address < segments[i].size)
            return true;
    return false;
}

/* Linkers fill the gaps between sections with zeros, and a segment's last page with anything. */
static void add_gap(const struct detours *detours, const struct site *site, const uint8_t *code,
                    struct door *door)
{
    for (; door->room < JUMP_BYTES; door->starts |= 1U << ++door->room) {
        program_address address = site->address + door->room;
        if (!can_patch(detours, address) || is_entered(detours, site, door->room) ||
            (code[door->room] != 0 && is_in_segment(detours, address)))
            break;
    }
}

/* `code_follows` tells whether the door's room is sure to end where another instruction starts. */
static struct door survey_door(const struct detours *detours, const struct site *site,
                               bool *code_follows)
{
    uint8_t code[DOOR_REACH] = {0};
    size_t size = space_read_code(detours->space, site->address, code, sizeof code);
    struct door door = {site->address, .starts = 1};
    bool reachable = true, returns_here = false;
    while (door.room < JUMP_BYTES && !returns_here) {
        const struct instruction_form *form = decode(code + door.room, size - door.room);
        if (!form || !can_patch(detours, site->address + door.room + form->length - 1) ||
            (door.room && is_entered(detours, site, door.room)) ||
            (!reachable && !is_padding(form)))
            break;
        returns_here = is_call(form);
        door.call_length = door.room == 0 && returns_here ? form->length : 0;
        door.room += form->length;
        door.starts |= 1U << door.room;
        reachable &= falls_through(form) || returns_here;
    }
    door.instruction_bytes = door.room;
    if (!reachable)
        add_gap(detours, site, code, &door);
    *code_follows = reachable || is_entered(detours, site, door.room);
    return door;
}

bool site_traps(const struct site *site)
{
    return site->attempts >= ATTEMPTS;
}

static bool design_door(struct detours *detours, const GPtrArray *group, guint index, bool scatter)
{
    struct site *site = group->pdata[index];
    bool code_follows;
    site->door = survey_door(detours, site, &code_follows);
    for (program_address at = site->address; at < site->address + DOOR_MOST_BYTES; at++)
        close_shortcut(detours, at);
    if (site_traps(site)) {
        door_design_trap(&site->door);
        return true;
    }

    uint8_t code[2 * DOOR_MOST_BYTES];
    size_t size = memory_read(detours->space->memory, site->address, code, DOOR_MOST_BYTES);
    for (guint i = index; i-- > 0;) {
        const struct door *later = &((struct site *)group->pdata[i])->door;
        if (later->address - site->address >= DOOR_MOST_BYTES)
            break;
        memcpy(code + (later->address - site->address), later->bytes, later->size);
    }
    const struct site *earlier = index + 1 < group->len ? group->pdata[index + 1] : NULL;
    bool is_leant_on = earlier && site->address - earlier->address < DOOR_MOST_BYTES;
    static const enum heap_room rooms[] = {HEAP_ROOM_ALL, HEAP_ROOM_USUAL, HEAP_ROOM_LEAST};
    bool is_desperate = site->attempts >= ATTEMPTS - ATTEMPTS_PER_NEIGHBOUR, designed = false;
    for (size_t i = scatter; !designed && i < G_N_ELEMENTS(rooms) - !is_desperate; i++) {
        territory_leave_heap(detours->territory, rooms[i]);
        designed = door_design(&site->door, code, size, scatter && is_leant_on, detours->territory,
                               random_of(detours));
    }
    if (!designed)
        return false;
    if (site->door.landing)
        return true;
    if (!site->near_landing)
        site->near_landing = territory_reserve(detours->territory, site->address, LANDING_BYTES);
    door_aim(&site->door, site->near_landing);
    return site->near_landing != 0;
}

/* Gives the instruction after a short door a door too, whose bytes can be chosen. */
static void take_neighbour(struct detours *detours, GPtrArray *group, const struct site *site,
                           program_address limit)
{
    bool code_follows;
    struct door door = survey_door(detours, site, &code_follows);
    program_address next = site->address + door.room;
    if (next >= limit || !code_follows || !can_probe(detours, next))
        return;
    struct site *neighbour = detours_find(detours, next);
    if (!neighbour)
        neighbour = add_site(detours, next);
    if (g_ptr_array_find(group, neighbour, NULL))
        take_neighbour(detours, group, neighbour, limit);
    else if (!neighbour->failed)
        take(detours, group, neighbour);
}

/* Changes the group so that the site may get a door. Returns the index to go on from. */
static guint back_off(struct detours *detours, GPtrArray *group, guint index, program_address limit)
{
    struct site *site = group->pdata[index];
    guint size = group->len;
    if (site->attempts++ % ATTEMPTS_PER_NEIGHBOUR == 0)
        take_neighbour(detours, group, site, MIN(limit, site->address + DOOR_MOST_BYTES));
    if (site_traps(site) && !site->hooks && !site->roles) {
        site->failed = true;
        g_ptr_array_remove(group, site);
    }
    guint steps = (guint)g_rand_int_range(random_of(detours), 1, DOOR_MOST_BYTES);
    return group->len == size ? index - MIN(index, steps) : 0;
}

/* Returns the index of the first door whose landing cannot be had after all, or the group's size.
 */
static guint claim_landings(struct detours *detours, const GPtrArray *group)
{
    territory_leave_heap(detours->territory, HEAP_ROOM_LEAST);
    for (guint i = 0; i < group->len; i++) {
        struct site *site = group->pdata[i];
        if (site->door.landing && site->door.landing != site->near_landing &&
            !territory_claim_landing(detours->territory, site->door.landing)) {
            for (guint claimed = 0; claimed < i; claimed++)
                release_landing(detours, group->pdata[claimed]);
            return i;
        }
        site->landing = site->door.landing;
    }
    return group->len;
}

/* A search with backtracking, since each door's choices depend on the bytes of those after it. */
static void design_doors(struct detours *detours, GPtrArray *group)
{
    program_address limit = ((struct site *)group->pdata[0])->address + NEIGHBOURHOOD;
    bool scatter = false;
    for (guint i = 0;; scatter = true) {
        while (i < group->len && design_door(detours, group, i, scatter))
            i++;
        if (i == group->len && (i = claim_landings(detours, group)) == group->len)
            break;
        i = back_off(detours, group, i, limit);
    }
    territory_leave_heap(detours->territory, HEAP_ROOM_USUAL);
}

/* Building them */

static void plan_probes(const struct detours *detours, const struct site *site,
                        struct trampoline_plan *plan)
{
    const struct regions *regions = &detours->space->engine->regions;
    const struct {
        bool wanted;
        struct probe_request request;
    } all[MOST_PROBES] = {
        {site->hooks & HOOK_ERRANDS, {PROBE_WAIT, 0}},
        {site->roles & ROLE_RETURN, {PROBE_CLOSE, site->address}},
        {site->roles & ROLE_LANDING, {PROBE_CLOSE_AT_LANDING, 0}},
        {site->roles & ROLE_LONGJMP, {PROBE_CLOSE_AT_LONGJMP, 0}},
        {site->hooks & HOOK_STOP, {PROBE_CLOSE, CLOSER_RANGE}},
        {site->hooks & HOOK_STOP_MARK, {PROBE_CLOSE, CLOSER_MARKS}},
        {site->hooks & HOOK_CALL,
         {PROBE_OPEN_CALL, probe_opening(site->region, 0, site->shape.may_loop)}},
        {site->hooks & HOOK_START,
         {PROBE_OPEN_SPAN, probe_opening(regions->range, CLOSER_RANGE, false)}},
        {site->hooks & HOOK_START_MARK,
         {PROBE_OPEN_SPAN, probe_opening(regions->marks, CLOSER_MARKS, false)}},
    };
    for (size_t i = 0; i < MOST_PROBES; i++)
        if (all[i].wanted)
            plan->probes[plan->probe_count++] = all[i].request;
}

/* A loop that begins at the door is copied whole, or it would go through the door each time round.
 * That is no use if it makes a call, which returns to the original. */
static size_t length_to_copy(const struct detours *detours, const struct site *site,
                             const uint8_t *code, size_t size)
{
    size_t loop = site->shape.loop_length, length = 0;
    size_t spoilt = MIN(site->door.covered, site->door.instruction_bytes);
    FOR_EACH_SITE(other, detours, site->address + 1, site->address + loop)
    if (other->hooks || other->roles)
        return spoilt;
    while (length < loop) {
        const struct instruction_form *form = decode(code + length, size - length);
        if (!form || is_call(form))
            return spoilt;
        length += form->length;
    }
    return MAX(length, spoilt);
}

static void add_owner(struct detours *detours, const struct site *site, program_address address,
                      size_t size)
{
    struct owner owner = {{address, address + size}, site};
    g_tree_insert(detours->owners, KEY(address + size - 1), g_memdup2(&owner, sizeof owner));
}

static bool write_code(const struct detours *detours, program_address address,
                       const GByteArray *code)
{
    return memory_write(detours->space->memory, address, code->data, code->len);
}

static bool open_door(struct detours *detours, const struct door *door)
{
    for (size_t at = door->landing ? 1 : 0; at < door->size; at++)
        if (door->starts >> at & 1)
            g_hash_table_add(detours->guards, KEY(door->address + at));
    for (size_t at = 0; at < door->size; at += PATCH_MAX_SIZE)
        if (!patches_apply(detours->space, door->address + at, door->bytes + at,
                           (uint8_t)MIN(door->size - at, PATCH_MAX_SIZE)))
            return false;
    return true;
}

static bool build(struct detours *detours, struct site *site)
{
    uint8_t code[LONGEST_COPY + INSTRUCTION_MAX_LENGTH];
    size_t size = space_read_code(detours->space, site->address, code, sizeof code);
    struct trampoline_plan plan = {&site->door, .code = code,
                                   .length = length_to_copy(detours, site, code, size)};
    plan_probes(detours, site, &plan);
    struct trampoline *trampoline = &site->trampoline;
    trampoline_assemble(trampoline, &plan, site->address);
    program_address address =
        territory_reserve(detours->territory, site->address, trampoline->code->len);
    trampoline_clear(trampoline);
    if (!address)
        return false;
    trampoline_assemble(trampoline, &plan, address);
    site->built = true;
    site->extent = MAX(plan.length, site->door.covered < JUMP_BYTES ? DOOR_MOST_BYTES : JUMP_BYTES);
    add_owner(detours, site, address, trampoline->code->len);
    if (site->landing)
        add_owner(detours, site, site->landing, LANDING_BYTES);

    g_autoptr(GByteArray) jump = g_byte_array_new();
    append_far_jump(jump, site->landing, address + trampoline->entry);
    return write_code(detours, address, trampoline->code) &&
           (!site->landing || write_code(detours, site->landing, jump)) &&
           open_door(detours, &site->door);
}

static bool is_depended_on(const struct detours *detours, program_address distance)
{
    FOR_EACH_SITE(site, detours, before(distance, DOOR_REACH), distance + sizeof(int32_t))
    if (site->built && site->address + site->extent > distance)
        return true;
    return false;
}

/* A function that calls itself is inside a timed call, so those calls need no probe. */
static void open_shortcuts(struct detours *detours, const struct site *site)
{
    if (!site->built || site->hooks != HOOK_CALL || site->roles)
        return;
    for (size_t i = 0; i < site->shape.self_call_count; i++) {
        program_address at = site->shape.self_calls[i];
        int32_t distance =
            (int32_t)(site->trampoline.address + site->trampoline.copy - (at + sizeof distance));
        if (!is_depended_on(detours, at) &&
            patches_apply(detours->space, at, (const uint8_t *)&distance, sizeof distance))
            g_hash_table_add(detours->shortcuts, KEY(at));
    }
}

static void warn_about(const struct detours *detours, const struct site *site, const char *trouble)
{
    const struct code_range *range = space_find_code(detours->space, site->address);
    if (range && (site->hooks || site->roles))
        engine_warn(detours->space->engine, "at %s+0x%" PRIx64 " %s; time a function around it",
                    object_name(range->known->object), site->address - range->bias, trouble);
}

static void give_up(struct detours *detours, struct site *site)
{
    dismantle(detours, site);
    release_landing(detours, site);
    site->failed = true;
    warn_about(detours, site,
               "no probe can be placed, as in code that is generated or shared, so what starts or "
               "ends there is not timed");
}

static void build_group(struct detours *detours, GPtrArray *group)
{
    for (guint i = group->len; i-- > 0;)
        if (!can_probe(detours, ((struct site *)group->pdata[i])->address))
            give_up(detours, g_ptr_array_steal_index(group, i));
    if (group->len > 0)
        design_doors(detours, group);
    /* A door may lean on the bytes of those after it. */
    bool ok = true;
    for (guint i = 0; i < group->len; i++)
        if (!(ok = ok && build(detours, group->pdata[i])))
            give_up(detours, group->pdata[i]);
    for (guint i = 0; i < group->len; i++) {
        open_shortcuts(detours, group->pdata[i]);
        if (site_traps(group->pdata[i]))
            warn_about(detours, group->pdata[i],
                       "there is no room for a jump, so the thread stops there each time, which "
                       "is slow and adds to the times");
    }
}

void detours_update(struct detours *detours)
{
    for (guint i = 0; i < detours->changed->len; i++) {
        program_address address = g_array_index(detours->changed, program_address, i);
        struct site *site = detours_find(detours, address);
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        take_dependants(detours, group, address);
        if (site && (site->hooks || site->roles)) {
            take(detours, group, site);
        } else if (site) {
            dismantle(detours, site);
            g_tree_remove(detours->sites, KEY(address));
        }
        build_group(detours, group);
    }
    g_array_set_size(detours->changed, 0);
}

bool detours_explain(const struct detours *detours, program_address address, struct point *point,
                     size_t *offset)
{
    const struct owner *owner = address_tree_next(detours->owners, address);
    if (!owner || !range_contains(owner->addresses, address))
        return false;
    const struct trampoline *trampoline = &owner->site->trampoline;
    uint32_t at = owner->addresses.start == trampoline->address
                      ? (uint32_t)(address - trampoline->address)
                      : trampoline->entry;
    *point = *trampoline_point_at(trampoline, at);
    *offset = at - point->offset;
    return true;
}

program_address detours_route(const struct detours *detours, program_address address)
{
    FOR_EACH_SITE(site, detours, before(address, DOOR_REACH), address + 1)
    {
        if (!site->built || address >= site->address + site->door.covered)
            continue;
        if (address == site->address)
            return site->trampoline.address + site->trampoline.probes;
        program_address copy = trampoline_copy_of(&site->trampoline, address);
        return copy ? copy : address;
    }
    return address;
}
