#include "territory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOWEST_ADDRESS = 0x10000,
    ARENA_BYTES = 0x10000,
    CODE_ALIGNMENT = 64,
    ARENA_REACH = 1 << 30,
    STACK_ROOM = 1 << 27,
    SLOTS_AT_ONCE = 16,
    FORGOTTEN_RETURN = 1,
};

static const program_address highest_address = (UINT64_C(1) << 47) - PAGE_BYTES;

struct chunk {
    program_address returns[RETURN_TABLE_SIZE]; /* in use in the first chunk only */
    struct timing_slot slots[SLOTS_AT_ONCE];
};

struct territory {
    struct space *space;
    GTree *mapped;     /* struct address_range by its last address */
    GTree *landings;   /* likewise */
    GArray *arenas;    /* struct address_range: what is left of each */
    GPtrArray *chunks; /* as optally has them mapped */
    GPtrArray *slots, *free_slots;
    program_address returns;
    size_t returns_used;

    struct thread *worker;
    struct injection injection;
    bool injecting;
    GArray *taken; /* struct address_range, ascending: mappings, with room to grow */
    program_address heap_end;
    enum heap_room heap_room;
};

static void unmap_chunk(void *chunk)
{
    munmap(chunk, sizeof(struct chunk));
}

struct territory *territory_new(struct space *space)
{
    struct territory *territory = g_new(struct territory, 1);
    *territory = (struct territory){
        .space = space,
        .mapped = address_tree_new(),
        .landings = address_tree_new(),
        .arenas = g_array_new(false, false, sizeof(struct address_range)),
        .chunks = g_ptr_array_new_with_free_func(unmap_chunk),
        .slots = g_ptr_array_new_with_free_func(g_free),
        .free_slots = g_ptr_array_new(),
        .taken = g_array_new(false, false, sizeof(struct address_range)),
    };
    return territory;
}

void territory_free(struct territory *territory)
{
    g_tree_unref(territory->mapped);
    g_tree_unref(territory->landings);
    g_array_unref(territory->arenas);
    g_ptr_array_unref(territory->chunks);
    g_ptr_array_unref(territory->slots);
    g_ptr_array_unref(territory->free_slots);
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

#define INJECT(territory, number, ...)                                                             \
    injection_syscall(injection_of(territory), number, (uint64_t[6]){__VA_ARGS__})

static program_address map(struct territory *territory, program_address address, size_t size,
                           int protection, int flags, int64_t fd)
{
    int64_t result = INJECT(territory, SYS_mmap, address, size, protection, flags, fd);
    if (result < 0)
        return 0;
    struct address_range range = {(program_address)result, (program_address)result + size};
    INJECT(territory, SYS_madvise, range.start, size, MADV_DONTFORK);
    add_range(territory->mapped, range);
    return range.start;
}

/* Code is written as breakpoints are, so the program never has it writable. */
static bool map_code(struct territory *territory, program_address address, size_t size)
{
    return map(territory, address, size, PROT_READ | PROT_EXEC,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == address;
}

void territory_withdraw(struct territory *territory, struct thread *worker)
{
    territory->worker = worker;
    for (const struct address_range *range = address_tree_next(territory->mapped, 0); range;
         range = address_tree_next(territory->mapped, range->end))
        INJECT(territory, SYS_munmap, range->start, range->end - range->start);
    territory_end(territory);
    territory->space->code_stale = true;
}

static bool is_free(const struct territory *territory, struct address_range range)
{
    struct address_range heap = {territory->heap_end, territory->heap_end + territory->heap_room};
    if (range.start < LOWEST_ADDRESS || range.start > highest_address ||
        range.end > highest_address || territory_overlaps(territory, range) ||
        ranges_overlap(range, heap))
        return false;
    for (guint i = 0; i < territory->taken->len; i++)
        if (ranges_overlap(range, g_array_index(territory->taken, struct address_range, i)))
            return false;
    return true;
}

static bool is_near(program_address a, program_address b)
{
    return MAX(a, b) - MIN(a, b) < ARENA_REACH;
}

static struct address_range *add_arena(struct territory *territory, program_address near)
{
    near &= -(uint64_t)ARENA_BYTES;
    for (int64_t direction = -1; direction <= 1; direction += 2) {
        for (program_address start = near; is_near(start, near); start += direction * ARENA_BYTES) {
            struct address_range arena = {start, start + ARENA_BYTES};
            if (!is_free(territory, arena))
                continue;
            if (!map_code(territory, start, ARENA_BYTES))
                return NULL;
            add_range(territory->landings, arena);
            g_array_append_val(territory->arenas, arena);
            return &g_array_index(territory->arenas, struct address_range,
                                  territory->arenas->len - 1);
        }
    }
    return NULL;
}

program_address territory_reserve(struct territory *territory, program_address near, size_t size)
{
    size = (size + CODE_ALIGNMENT - 1) & -(size_t)CODE_ALIGNMENT;
    struct address_range *room = NULL;
    for (guint i = 0; i < territory->arenas->len; i++) {
        struct address_range *arena = &g_array_index(territory->arenas, struct address_range, i);
        if (is_near(arena->start, near) && arena->end - arena->start >= size)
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

static struct chunk *map_here(pid_t tid, int64_t their_fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)their_fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *chunk = ftruncate(fd, sizeof(struct chunk)) == 0
                      ? mmap(NULL, sizeof(struct chunk), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                      : MAP_FAILED;
    close(fd);
    return chunk == MAP_FAILED ? NULL : chunk;
}

/* Shared, so that what is in them outlives an exec or a SIGKILL. */
bool territory_add_slots(struct territory *territory)
{
    static const char name[] = "optally";
    program_address scratch = injection_of(territory)->scratch;
    if (!memory_write(territory->space->memory, scratch, name, sizeof name))
        return false;
    int64_t fd = INJECT(territory, SYS_memfd_create, scratch, MFD_CLOEXEC);
    if (fd < 0)
        return false;
    struct chunk *chunk = map_here(territory->worker->tracee.tid, fd);
    program_address address =
        chunk ? map(territory, 0, sizeof *chunk, PROT_READ | PROT_WRITE, MAP_SHARED, fd) : 0;
    INJECT(territory, SYS_close, fd);
    if (!address) {
        g_clear_pointer(&chunk, unmap_chunk);
        return false;
    }
    g_ptr_array_add(territory->chunks, chunk);
    if (!territory->returns)
        territory->returns = address + offsetof(struct chunk, returns);
    for (size_t i = 0; i < SLOTS_AT_ONCE; i++) {
        struct shared_slot slot = {&chunk->slots[i], address + offsetof(struct chunk, slots) +
                                                         i * sizeof *chunk->slots};
        g_ptr_array_add(territory->slots, g_memdup2(&slot, sizeof slot));
        territory_return_slot(territory, territory->slots->pdata[territory->slots->len - 1]);
    }
    return true;
}

struct shared_slot *territory_take_slot(struct territory *territory)
{
    if (territory->free_slots->len == 0)
        return NULL;
    struct shared_slot *slot =
        g_ptr_array_steal_index(territory->free_slots, territory->free_slots->len - 1);
    slot->contents->returns = territory->returns;
    return slot;
}

void territory_return_slot(struct territory *territory, struct shared_slot *slot)
{
    g_ptr_array_add(territory->free_slots, slot);
}

/* The address's entry, or the empty one where it would go. As look_up_return in probes.c does. */
static program_address *find_return(const struct territory *territory, program_address address)
{
    struct chunk *first = territory->chunks->pdata[0];
    uint16_t index = (uint16_t)address;
    for (size_t tries = 0; tries < RETURN_TABLE_SIZE; tries++, index++)
        if (!first->returns[index] || first->returns[index] == address)
            break;
    return &first->returns[index];
}

bool territory_knows_return(const struct territory *territory, program_address address)
{
    return *find_return(territory, address) == address;
}

bool territory_add_return(struct territory *territory, program_address address)
{
    if (territory->returns_used >= (size_t)RETURN_TABLE_SIZE / 4 * 3)
        return false;
    territory->returns_used++;
    *find_return(territory, address) = address;
    return true;
}

void territory_forget_return(struct territory *territory, program_address address)
{
    if (territory_knows_return(territory, address))
        *find_return(territory, address) = FORGOTTEN_RETURN;
}
