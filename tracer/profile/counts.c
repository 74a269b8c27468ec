/* Each part's own counts, in bounded memory.
 *
 * Counts come in bursts from one part, in any order and with repeats. A burst is summed by block,
 * and goes to the part's log when another part's begins or somebody reads. */
#include "column.h"
#include "store.h"

/* A log is packed when it has outgrown twice its packed size by this much. */
enum { LOG_SLACK = 1 << 16 };

void counts_add(struct block_counts *sum, const struct block_counts *more)
{
    sum->runs += more->runs;
    sum->taken += more->taken;
    sum->iterations += more->iterations;
}

bool counts_are_zero(const struct block_counts *counts)
{
    return !(counts->runs | counts->taken | counts->iterations);
}

static struct burst_sum *sum_at(const struct burst *burst, uint32_t index)
{
    return &g_array_index(burst->sums, struct burst_sum, index);
}

static struct extras *extras_of(const struct burst *burst, const struct burst_sum *sum)
{
    return &g_array_index(burst->extras, struct extras, sum->extras - 1);
}

/* A block's `in_burst` is left as it is when a burst ends, so it holds only if the sum agrees. */
static inline void add_to_burst(struct burst *burst, struct block *block,
                                const struct block_counts *counts, const struct extras *extras)
{
    enum { GROWTH = 1024 };
    if (block->in_burst >= burst->count || sum_at(burst, block->in_burst)->block != block->index) {
        if (burst->count == burst->sums->len)
            g_array_set_size(burst->sums, burst->count + GROWTH);
        block->in_burst = burst->count++;
        *sum_at(burst, block->in_burst) = (struct burst_sum){.block = block->index};
    }
    struct burst_sum *sum = sum_at(burst, block->in_burst);
    counts_add(&sum->counts, counts);
    if (extras && sum->extras)
        extras_add(extras_of(burst, sum), extras);
    else if (extras)
        sum->extras = g_array_append_vals(burst->extras, extras, 1)->len;
}

void part_clear(struct part *part)
{
    if (part->log)
        g_byte_array_unref(part->log);
    part->log = NULL;
    part->last_block = part->packed_size = 0;
}

static void move_log_to_burst(struct profile *profile, struct part *part)
{
    if (!part->log)
        return;
    struct column_reader reader = column_open(part->log->data, part->log->len);
    while (column_has_more(&reader)) {
        struct block_counts counts;
        struct extras extras;
        struct block *block = profile->blocks->pdata[column_get_entry(&reader, &counts, &extras)];
        add_to_burst(&profile->burst, block, &counts, extras_are_zero(&extras) ? NULL : &extras);
    }
    part_clear(part);
}

static void write_burst(struct burst *burst)
{
    struct part *part = burst->part;
    bool is_packed = !part->log;
    if (!part->log)
        part->log = g_byte_array_new();
    uint8_t piece[16 * ENTRY_MAX_SIZE];
    for (uint32_t i = 0; i < burst->count;) {
        uint8_t *end = piece;
        for (; i < burst->count && end <= piece + sizeof piece - ENTRY_MAX_SIZE; i++) {
            const struct burst_sum *sum = sum_at(burst, i);
            end = column_put_entry(end, part->last_block, sum->block, &sum->counts,
                                   sum->extras ? extras_of(burst, sum) : NULL);
            part->last_block = sum->block;
        }
        g_byte_array_append(part->log, piece, (guint)(end - piece));
    }
    if (is_packed)
        part->packed_size = part->log->len;
    burst->count = 0;
    g_array_set_size(burst->extras, 0);
}

void store_end_burst(struct profile *profile)
{
    struct part *part = profile->burst.part;
    if (profile->burst.count > 0) {
        if (part->log && part->log->len > 2 * (size_t)part->packed_size + LOG_SLACK)
            move_log_to_burst(profile, part);
        write_burst(&profile->burst);
    }
    profile->burst.part = NULL;
}

static void begin_burst(struct profile *profile, struct part *part)
{
    if (profile->burst.part != part)
        store_end_burst(profile);
    profile->burst.part = part;
}

void part_pack(struct profile *profile, struct part *part)
{
    begin_burst(profile, part);
    if (part->log && (profile->burst.count > 0 || part->log->len > part->packed_size))
        move_log_to_burst(profile, part);
    store_end_burst(profile);
}

void part_move_counts(struct profile *profile, struct part *from, struct part *to)
{
    begin_burst(profile, to);
    move_log_to_burst(profile, from);
}

void part_read(const struct profile *profile, const struct part *part, GArray *entries)
{
    if (!part->log)
        return;
    struct column_reader reader = column_open(part->log->data, part->log->len);
    while (column_has_more(&reader)) {
        struct block_entry entry;
        entry.block =
            profile->blocks->pdata[column_get_entry(&reader, &entry.counts, &entry.extras)];
        g_array_append_val(entries, entry);
    }
}

void profile_count(struct profile *profile, uint32_t part, uint32_t block,
                   const struct block_counts *counts)
{
    if (counts_are_zero(counts))
        return;
    struct block *stored = profile->blocks->pdata[block];
    counts_add(&stored->total, counts);
    begin_burst(profile, profile->parts->pdata[part]);
    add_to_burst(&profile->burst, stored, counts, NULL);
}

void profile_count_extras(struct profile *profile, uint32_t part, uint32_t block,
                          const struct extras *extras)
{
    if (extras_are_zero(extras))
        return;
    struct block *stored = profile->blocks->pdata[block];
    if (!stored->extras) {
        stored->extras = store_allocate(profile, sizeof *stored->extras);
        *stored->extras = (struct extras){0};
    }
    extras_add(stored->extras, extras);
    begin_burst(profile, profile->parts->pdata[part]);
    add_to_burst(&profile->burst, stored, &(struct block_counts){0}, extras);
}

void store_clear_totals(struct profile *profile)
{
    store_end_burst(profile);
    for (uint32_t i = 0; i < profile->blocks->len; i++) {
        struct block *block = profile->blocks->pdata[i];
        block->total = (struct block_counts){0};
        if (block->extras)
            *block->extras = (struct extras){0};
    }
}

void store_sum_parts(struct profile *profile)
{
    store_clear_totals(profile);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct block_entry));
    for (uint32_t i = 0; i < profile->parts->len; i++) {
        const struct part *part = profile->parts->pdata[i];
        if (!store_selects(profile, part->region))
            continue;
        part_read(profile, part, g_array_set_size(entries, 0));
        for (uint32_t j = 0; j < entries->len; j++) {
            const struct block_entry *entry = &g_array_index(entries, struct block_entry, j);
            struct block *block = profile->blocks->pdata[entry->block->index];
            counts_add(&block->total, &entry->counts);
            if (block->extras)
                extras_add(block->extras, &entry->extras);
        }
    }
}
