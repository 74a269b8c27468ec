#include "placement.h"

/* Far below the libraries, but still in what the sanitizers take for the application's memory. */
static const program_address remote = 0x7e9000000000;
/* What is left of 2 GiB is for the distance from the code to its data. */
static const uint64_t reach = UINT64_C(7) << 28;
enum { LOWEST_ADDRESS = 0x10000, MARGIN = 4 * PAGE_BYTES };

static uint64_t distance_between(program_address a, program_address b)
{
    return a < b ? b - a : a - b;
}

bool is_within_reach(struct address_range area, program_address code)
{
    return distance_between(area.start, code) < reach && distance_between(area.end, code) < reach;
}

static int compare_starts(const void *a, const void *b)
{
    program_address first = ((const struct address_range *)a)->start;
    program_address second = ((const struct address_range *)b)->start;
    return (first > second) - (first < second);
}

static GArray *taken_ranges(const struct space *space, const GArray *avoided)
{
    g_autoptr(GArray) mappings = memory_mappings(space->memory);
    GArray *taken = g_array_copy((GArray *)avoided);
    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        struct address_range range = {mapping->start, mapping->end};
        g_array_append_val(taken, range);
    }
    g_array_sort(taken, compare_starts);
    return taken;
}

/* Only below, since the heap grows upwards from an executable. */
program_address placement_near(const struct space *space, const GArray *avoided,
                               program_address code, size_t distance, size_t size)
{
    g_autoptr(GArray) taken = taken_ranges(space, avoided);
    program_address wanted = (code > distance ? code - distance : 0) & -(uint64_t)PAGE_BYTES;
    program_address best = 0;
    program_address low = LOWEST_ADDRESS;
    for (guint i = 0; i < taken->len && low < code; i++) {
        struct address_range range = g_array_index(taken, struct address_range, i);
        if (range.start > low + size + 2 * (size_t)MARGIN) {
            program_address here = CLAMP(wanted, low + MARGIN, range.start - size - MARGIN);
            if (is_within_reach((struct address_range){here, here + size}, code) &&
                (!best || distance_between(here, wanted) < distance_between(best, wanted)))
                best = here;
        }
        low = MAX(low, range.end);
    }
    return best;
}

program_address placement_anywhere(const GArray *avoided, size_t used, size_t size)
{
    struct address_range wanted = {remote + used, remote + used + size};
    for (guint i = 0; i < avoided->len; i++)
        if (ranges_overlap(g_array_index(avoided, struct address_range, i), wanted))
            return 0;
    return wanted.start;
}
