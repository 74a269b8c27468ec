#include "territory.h"

#include "../free_room.h"
#include "../own_mappings.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ARENA_BYTES = 0x10000,
    CODE_ALIGNMENT = 64,
    ARENA_REACH = 1 << 30,
    STACK_ROOM = 1 << 27,
};

struct territory {
    struct space *space;
    GTree *mapped;   /* struct address_range by its last address */
    GTree *landings; /* likewise */
    GArray *arenas;  /* struct address_range: what is left of each */

    struct thread *worker;
    struct injection injection;
    bool injecting;
    GArray *taken; /* struct address_range: all mappings, and room for the stack to grow */
    program_address heap_end;
    enum heap_room heap_room;
};

struct territory *territory_new(struct space *space)
{
    struct territory *territory = g_new(struct territory, 1);
    *territory = (struct territory){
        .space = space,
        .mapped = address_tree_new(),
        .landings = address_tree_new(),
        .arenas = g_array_new(false, false, sizeof(struct address_range)),
        .taken = g_array_new(false, false, sizeof(struct address_range)),
    };
    return territory;
}

void territory_free(struct territory *territory)
{
    g_tree_unref(territory->mapped);
    g_tree_unref(territory->landings);
    g_array_unref(territory->arenas);
    g_array_unref(territory->taken);
    g_free(territory);
}

static void add_range(GTree *ranges, struct address_range range)
{
    g_tree_insert(ranges, GSIZE_TO_POINTER(range.end - 1), g_memdup2(&range, sizeof range));
}

static const struct address_range *find_overlap(GTree *ranges, struct address_range addresses)
{
    const struct address_range *next = address_tree_next(ranges, addresses.start);
    return next && ranges_overlap(*next, addresses) ? next : NULL;
}

bool territory_overlaps(const struct territory *territory, struct address_range addresses)
{
    return find_overlap(territory->mapped, addresses);
}

static uint64_t stack_room(pid_t pid)
{
    struct rlimit limit = {0};
    prlimit(pid, RLIMIT_STACK, NULL, &limit);
    return CLAMP(limit.rlim_cur, STACK_ROOM, (uint64_t)INT32_MAX * 2);
}

/* The heap begins after the main program's last segment, and has no mapping until it is used. */
static void survey(struct territory *territory)
{
    const struct space *space = territory->space;
    g_autoptr(GArray) mappings = memory_mappings(space->memory);
    g_array_set_size(territory->taken, 0);
    program_address program_end = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        struct address_range range = {mapping->start, mapping->end};
        bool in_program = range_contains(range, space->entry) || range.start == program_end;
        program_end = in_program ? range.end : program_end;
        if (in_program || g_str_equal(mapping->path, "[heap]"))
            territory->heap_end = range.end;
        else if (g_str_equal(mapping->path, "[stack]"))
            range.start -= MIN(range.start, stack_room(territory->worker->tracee.tid));
        g_array_append_val(territory->taken, range);
    }
}

void territory_begin(struct territory *territory, struct thread *worker)
{
    territory->worker = worker;
    territory->heap_room = HEAP_ROOM_USUAL;
    survey(territory);
}

void territory_leave_heap(struct territory *territory, enum heap_room room)
{
    territory->heap_room = room;
}

void territory_end(struct territory *territory)
{
    if (territory->injecting)
        thread_end_injection(territory->worker, &territory->injection);
    territory->injecting = false;
    territory->worker = NULL;
}

static struct injection *injection_of(struct territory *territory)
{
    if (!territory->injecting)
        territory->injection = thread_begin_injection(territory->worker);
    territory->injecting = true;
    return &territory->injection;
}

static bool note_mapping(struct territory *territory, int64_t mapped, size_t size)
{
    if (mapped < 0)
        return false;
    struct address_range range = {(program_address)mapped, (program_address)mapped + size};
    add_range(territory->mapped, range);
    g_array_append_val(territory->taken, range);
    return true;
}

/* Code is written as breakpoints are, so the program never has it writable. */
static bool map_code(struct territory *territory, program_address address, size_t size)
{
    int64_t mapped = own_mapping_add(injection_of(territory), address, size, PROT_READ | PROT_EXEC);
    return note_mapping(territory, mapped, size) && (program_address)mapped == address;
}

void territory_withdraw(struct territory *territory, struct thread *worker)
{
    territory->worker = worker;
    for (const struct address_range *range = address_tree_next(territory->mapped, 0); range;
         range = address_tree_next(territory->mapped, range->end))
        own_mapping_remove(injection_of(territory), *range);
    territory_end(territory);
    territory->space->code_stale = true;
}

static struct address_range heap_room(const struct territory *territory)
{
    return (struct address_range){territory->heap_end, territory->heap_end + territory->heap_room};
}

static bool is_free(const struct territory *territory, struct address_range range)
{
    return !ranges_overlap(range, heap_room(territory)) && room_is_free(territory->taken, range);
}

/* Below if it can be, where it is in no heap's way. */
static program_address place_arena(const struct territory *territory, program_address near)
{
    struct address_range heap = heap_room(territory);
    g_autoptr(GArray) taken = g_array_copy(territory->taken);
    g_array_append_val(taken, heap);
    struct address_range below = {address_before(near, ARENA_REACH - 1), near};
    struct address_range above = {near, near + ARENA_REACH};
    program_address start = room_find(taken, below, near, ARENA_BYTES);
    return start ? start : room_find(taken, above, near, ARENA_BYTES);
}

static struct address_range *add_arena(struct territory *territory, program_address near)
{
    program_address start = place_arena(territory, near);
    if (!start || !map_code(territory, start, ARENA_BYTES))
        return NULL;
    struct address_range arena = {start, start + ARENA_BYTES};
    add_range(territory->landings, arena);
    g_array_append_val(territory->arenas, arena);
    return &g_array_index(territory->arenas, struct address_range, territory->arenas->len - 1);
}

program_address territory_reserve(struct territory *territory, program_address near, size_t size)
{
    size = (size + CODE_ALIGNMENT - 1) & -(size_t)CODE_ALIGNMENT;
    struct address_range *room = NULL;
    for (guint i = 0; i < territory->arenas->len; i++) {
        struct address_range *arena = &g_array_index(territory->arenas, struct address_range, i);
        if (distance_between(arena->start, near) < ARENA_REACH && arena->end - arena->start >= size)
            room = arena;
    }
    if (!room && !(room = add_arena(territory, near)))
        return 0;
    room->start += size;
    return room->start - size;
}

static struct address_range page_around(program_address address)
{
    address &= -(uint64_t)PAGE_BYTES;
    return (struct address_range){address, address + PAGE_BYTES};
}

static bool is_code_page(const struct territory *territory, struct address_range page)
{
    const struct address_range *mapped = find_overlap(territory->mapped, page);
    return mapped && mapped->start == page.start && mapped->end == page.end;
}

bool territory_can_land(const struct territory *territory, program_address address)
{
    struct address_range landing = {address, address + LANDING_BYTES};
    struct address_range first = page_around(address), last = page_around(landing.end - 1);
    return !find_overlap(territory->landings, landing) &&
           (is_code_page(territory, first) || is_free(territory, first)) &&
           (is_code_page(territory, last) || is_free(territory, last));
}

bool territory_claim_landing(struct territory *territory, program_address address)
{
    struct address_range landing = {address, address + LANDING_BYTES};
    if (!territory_can_land(territory, address))
        return false;
    for (struct address_range page = page_around(address); page.start < landing.end;
         page = page_around(page.end))
        if (!is_code_page(territory, page) && !map_code(territory, page.start, PAGE_BYTES))
            return false;
    add_range(territory->landings, landing);
    return true;
}

void territory_release_landing(struct territory *territory, program_address address)
{
    g_tree_remove(territory->landings, GSIZE_TO_POINTER(address + LANDING_BYTES - 1));
}

void *territory_share(struct territory *territory, size_t size, program_address *address)
{
    int file = -1;
    int64_t mapped =
        own_mapping_share(injection_of(territory), 0, size, PROT_READ | PROT_WRITE, &file);
    if (!note_mapping(territory, mapped, size))
        return NULL;
    *address = (program_address)mapped;
    void *view = ftruncate(file, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
    close(file);
    return view == MAP_FAILED ? NULL : view;
}
