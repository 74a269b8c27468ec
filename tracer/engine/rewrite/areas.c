#include "areas.h"
#include "core/core.h"
#include "core/own_mappings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What is left of 2 GiB is for the distance from the code to its data. */
static const uint64_t reach = UINT64_C(7) << 28;
enum { MARGIN = 4 * PAGE_BYTES };

void range_set_add(GTree *set, struct address_range range)
{
    g_tree_insert(set, GSIZE_TO_POINTER(range.end - 1), g_memdup2(&range, sizeof range));
}

const struct address_range *range_set_find(GTree *set, struct address_range addresses)
{
    const struct address_range *next = address_tree_next(set, addresses.start);
    return next && ranges_overlap(*next, addresses) ? next : NULL;
}

/* What one address space has. */
struct presence {
    GTree *mapped;   /* a range set of all that is ours there */
    guint count;     /* of the areas, from the first */
    guint heritable; /* how many there were when forked children were allowed them, or 0 */
};

#define SOME_HERITABLE G_MAXUINT

static void free_presence(void *presence)
{
    g_tree_unref(((struct presence *)presence)->mapped);
    g_free(presence);
}

static struct presence *presence_in(struct areas *areas, const struct space *space)
{
    struct presence *presence = g_hash_table_lookup(areas->presences, space);
    if (!presence) {
        presence = g_new(struct presence, 1);
        *presence = (struct presence){.mapped = address_tree_new()};
        g_hash_table_insert(areas->presences, (void *)space, presence);
    }
    return presence;
}

void areas_init(struct areas *areas)
{
    *areas = (struct areas){.protection = PROT_READ | PROT_WRITE | PROT_EXEC,
                            .file = -1,
                            .presences = g_hash_table_new_full(NULL, NULL, NULL, free_presence),
                            .views = g_array_new(false, false, sizeof(struct area))};
}

void areas_clear(struct areas *areas)
{
    for (guint i = 0; i < areas->views->len; i++) {
        const struct area *area = &g_array_index(areas->views, struct area, i);
        munmap(area->view, area->size);
    }
    if (areas->file >= 0)
        close(areas->file);
    g_hash_table_unref(areas->presences);
    g_array_unref(areas->views);
}

void areas_forget(struct areas *areas, const struct space *space)
{
    g_hash_table_remove(areas->presences, space);
}

void areas_unmap(struct areas *areas, struct thread *thread)
{
    const struct space *space = thread->space;
    GTree *mapped = presence_in(areas, space)->mapped;
    if (g_tree_nnodes(mapped) > 0) {
        struct injection injection = thread_begin_injection(thread);
        for (const struct address_range *range; (range = address_tree_next(mapped, 0));) {
            own_mapping_remove(&injection, *range);
            g_tree_remove(mapped, GSIZE_TO_POINTER(range->end - 1));
        }
        thread_end_injection(thread, &injection);
    }
    areas_forget(areas, space);
}

const struct address_range *areas_find(const struct areas *areas, const struct space *space,
                                       struct address_range addresses)
{
    const struct presence *presence = g_hash_table_lookup(areas->presences, space);
    return presence ? range_set_find(presence->mapped, addresses) : NULL;
}

size_t areas_missing(const struct areas *areas, const struct space *space)
{
    const struct presence *presence = g_hash_table_lookup(areas->presences, space);
    return areas->views->len - (presence ? presence->count : 0);
}

bool areas_set_heritable(struct areas *areas, struct thread *thread, bool is_heritable,
                         struct injection_room room)
{
    struct presence *presence = presence_in(areas, thread->space);
    guint wanted = is_heritable ? presence->count : 0;
    if (presence->heritable == wanted)
        return true;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct injected_call));
    uint64_t advice = is_heritable ? MADV_DOFORK : MADV_DONTFORK;
    for (const struct address_range *range = address_tree_next(presence->mapped, 0); range;
         range = address_tree_next(presence->mapped, range->end)) {
        struct injected_call call = {
            SYS_madvise, .arguments = {range->start, range->end - range->start, advice}};
        g_array_append_val(calls, call);
    }
    struct injection injection = thread_begin_injection(thread);
    size_t done = injection_syscalls(&injection, &g_array_index(calls, struct injected_call, 0),
                                     calls->len, room);
    thread_end_injection(thread, &injection);
    presence->heritable = done == calls->len ? wanted : SOME_HERITABLE;
    return done == calls->len;
}

bool areas_are_heritable(const struct areas *areas, const struct space *space)
{
    const struct presence *presence = g_hash_table_lookup(areas->presences, space);
    return presence && presence->heritable;
}

bool areas_inherit(struct areas *areas, const struct space *child, const struct space *parent)
{
    const struct presence *from = presence_in(areas, parent);
    struct presence *to = presence_in(areas, child);
    for (const struct address_range *range = address_tree_next(from->mapped, 0); range;
         range = address_tree_next(from->mapped, range->end))
        range_set_add(to->mapped, *range);
    to->count = from->count;
    to->heritable = from->heritable;
    return to->heritable == to->count;
}

static bool succeeded(struct areas *areas, int64_t result)
{
    if (result < 0)
        areas->failure = (int)-result;
    return result >= 0;
}

static bool claim(struct areas *areas, const struct space *space, int64_t address, size_t size)
{
    if (address >= 0)
        range_set_add(presence_in(areas, space)->mapped, range_at((uint64_t)address, size));
    return succeeded(areas, address);
}

bool areas_add_private_code(struct areas *areas, const struct space *space,
                            struct injection *injection, struct address_range pages)
{
    size_t size = pages.end - pages.start;
    int64_t mapped = own_mapping_add(injection, pages.start, size, PROT_READ | PROT_EXEC);
    return claim(areas, space, mapped, size) && (program_address)mapped == pages.start;
}

static program_address map_first(struct areas *areas, const struct space *space,
                                 struct injection *injection, program_address hint, size_t size)
{
    int64_t mapped = own_mapping_share(injection, hint, size, areas->protection, &areas->file);
    return claim(areas, space, mapped, size) ? (program_address)mapped : 0;
}

/* mremap of no bytes maps a shared mapping's file again, with its advice, and to any length. */
static bool map_again(struct areas *areas, struct injection *injection, program_address old,
                      program_address new, size_t size)
{
    const uint64_t arguments[6] = {old, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, new};
    return succeeded(areas, injection_syscall(injection, SYS_mremap, arguments));
}

static program_address map_further(struct areas *areas, const struct space *space,
                                   struct injection *injection, const struct area_request *request,
                                   size_t size)
{
    size_t before = request->prefix_size;
    /* The page behind each area maps the file from that area's end on. */
    const struct area *last = &g_array_index(areas->views, struct area, areas->views->len - 1);
    int64_t mapped = injection_syscall(injection, SYS_mmap,
                                       (uint64_t[6]){request->hint, before + size, PROT_NONE,
                                                     MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX});
    program_address start = (program_address)mapped;
    bool done = claim(areas, space, mapped, before + size) &&
                (!before || map_again(areas, injection, request->prefix->address, start, before)) &&
                map_again(areas, injection, last->address + last->size, start + before, size);
    return done ? start + before : 0;
}

/* On a huge page's boundary, which mmap cannot be asked for. */
static void *map_view(const struct areas *areas, size_t size)
{
    uint8_t *room =
        mmap(NULL, size + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = align_up((uintptr_t)room, HUGE_PAGE_BYTES) - (uintptr_t)room;
    munmap(room, before);
    munmap(room + before + size, HUGE_PAGE_BYTES - before);
    return mmap(room + before, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, areas->file,
                areas->size);
}

bool areas_add(struct areas *areas, struct thread *thread, const struct area_request *request,
               struct area *area)
{
    const struct space *space = thread->space;
    g_assert(areas_missing(areas, space) == 0);
    size_t with_anchor = request->size + PAGE_BYTES;
    struct injection injection = thread_begin_injection(thread);
    program_address address = areas->views->len > 0
                                  ? map_further(areas, space, &injection, request, with_anchor)
                                  : map_first(areas, space, &injection, request->hint, with_anchor);
    thread_end_injection(thread, &injection);
    if (!address)
        return false;

    void *view = ftruncate(areas->file, areas->size + (off_t)request->size) == 0
                     ? map_view(areas, request->size)
                     : MAP_FAILED;
    if (view == MAP_FAILED)
        return succeeded(areas, -errno);
    *area = (struct area){address, request->size, view, areas->size, request->prefix_size};
    g_array_append_val(areas->views, *area);
    areas->size += (off_t)request->size;
    presence_in(areas, space)->count++;
    return true;
}

bool areas_map_missing(struct areas *areas, struct thread *thread, struct injection_room room)
{
    const struct space *space = thread->space;
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct own_mapping));
    for (guint i = presence_in(areas, space)->count; i < areas->views->len; i++) {
        const struct area *area = &g_array_index(areas->views, struct area, i);
        struct own_mapping parts[] = {
            {range_at(area->address, area->size + PAGE_BYTES), area->offset},
            {range_at(area->address - area->prefix_size, area->prefix_size), 0},
        };
        g_array_append_vals(mappings, parts, area->prefix_size ? 2 : 1);
    }

    struct injection injection = thread_begin_injection(thread);
    bool moved =
        own_mappings_share_again(&injection, &g_array_index(mappings, struct own_mapping, 0),
                                 mappings->len, areas->protection, areas->file, room);
    thread_end_injection(thread, &injection);
    if (!moved)
        return false;
    struct presence *presence = presence_in(areas, space);
    presence->count = areas->views->len;
    for (guint i = 0; i < mappings->len; i++)
        range_set_add(presence->mapped, g_array_index(mappings, struct own_mapping, i).addresses);
    return true;
}

/* Below the code, since the heap grows upwards from an executable. But a repeatable run must find
 * the same addresses on every engine, so it gets nothing among the program's later mappings. */
static struct address_range room_near(struct thread *thread, program_address code)
{
    const struct code_range *range = space_find_code(thread->space, code);
    if (thread->engine->options.pinning.repeatable &&
        (code + reach > FIXED_LAYOUT_TOP || !range || !range->known->is_program))
        return (struct address_range){FIXED_LAYOUT_TOP, code + reach};
    return (struct address_range){address_before(code, reach), code};
}

bool areas_add_near(struct areas *areas, struct thread *thread, const GArray *avoided,
                    struct near_request request, struct area *area)
{
    g_autoptr(GArray) taken = room_survey(thread->space);
    g_array_append_vals(taken, avoided->data, avoided->len);
    cache_address room = room_find(taken, room_near(thread, request.code),
                                   address_before(request.code, request.distance + MARGIN),
                                   request.size + 2 * (request.alignment + MARGIN));
    struct area_request there = {align_up(room + MARGIN, request.alignment), .size = request.size};
    return room && areas_add(areas, thread, &there, area);
}

bool area_is_within_reach(const struct area *area, program_address code)
{
    return distance_between(area->address, code) < reach &&
           distance_between(area->address + area->size, code) < reach;
}

struct address_range areas_next_touched(const struct areas *areas, const struct area *area,
                                        size_t from)
{
    off_t end = area->offset + (off_t)area->size;
    off_t data = lseek(areas->file, area->offset + (off_t)from, SEEK_DATA);
    if (data < 0 || data >= end)
        return (struct address_range){0};
    off_t hole = lseek(areas->file, data, SEEK_HOLE);
    return (struct address_range){(uint64_t)(data - area->offset),
                                  (uint64_t)(MIN(hole, end) - area->offset)};
}
