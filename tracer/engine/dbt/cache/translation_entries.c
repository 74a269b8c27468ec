/* An entry is packed into three bytes: how its `offset` differs from that of the entry before, how
 * its `at` differs from that of the last with its pc_kind, and the rest. One that does not fit
 * follows whole. */
#include "translation_entries.h"

#include <string.h>

enum { SHORT_BYTES = PACKED_ENTRY_BYTES - sizeof(struct translation_entry) };
enum { DISTANCE_BITS = 6, DISTANCES = 1 << DISTANCE_BITS, WHOLE_FOLLOWS = DISTANCES - 1 };
enum {
    RCX_BIT = 2 * DISTANCE_BITS,
    R11_BIT,
    REST_SHIFT,
    REST_BITS = PC_KIND_BITS + FIXUP_BITS + 5
};
G_STATIC_ASSERT(REST_SHIFT + REST_BITS == SHORT_BYTES * CHAR_BIT);

/* What the next distances are from. */
struct position {
    uint32_t offset;
    uint16_t at[IN_LOOKUP + 1]; /* by pc_kind */
};

static void advance(struct position *before, const struct translation_entry *entry)
{
    before->offset = entry->offset;
    before->at[entry->pc_kind] = entry->at;
}

static uint32_t short_form(const struct position *before, const struct translation_entry *entry)
{
    uint32_t offset = entry->offset - before->offset, spilled = entry->spilled;
    uint32_t at = entry->at - before->at[entry->pc_kind] + DISTANCES / 2U;
    if (offset >= WHOLE_FOLLOWS || at >= DISTANCES || (spilled & ~(1U << GPR_RCX | 1U << GPR_R11)))
        return WHOLE_FOLLOWS;
    return offset | at << DISTANCE_BITS | (spilled >> GPR_RCX & 1) << RCX_BIT |
           spilled >> GPR_R11 << R11_BIT | entry->word >> OFFSET_BITS << REST_SHIFT;
}

static struct translation_entry long_form(const struct position *before, uint32_t packed)
{
    struct translation_entry entry = {
        .spilled = (packed >> RCX_BIT & 1) << GPR_RCX | (packed >> R11_BIT & 1) << GPR_R11,
        .word = packed >> REST_SHIFT << OFFSET_BITS | (before->offset + packed % DISTANCES)};
    entry.at =
        (uint16_t)(before->at[entry.pc_kind] + packed / DISTANCES % DISTANCES - DISTANCES / 2);
    return entry;
}

size_t translation_entries_pack(const struct translation_entry *entries, size_t count,
                                uint8_t *packed)
{
    struct position before = {0};
    uint8_t *next = packed;
    for (const struct translation_entry *entry = entries; entry < entries + count; entry++) {
        uint32_t word = short_form(&before, entry);
        memcpy(next, &word, sizeof word);
        next += SHORT_BYTES;
        if (word == WHOLE_FOLLOWS)
            next = mempcpy(next, entry, sizeof *entry);
        advance(&before, entry);
    }
    return (size_t)(next - packed);
}

struct translation_entry *translation_entries_unpack(const uint8_t *packed, size_t count)
{
    struct translation_entry *entries = g_new(struct translation_entry, count);
    struct position before = {0};
    for (struct translation_entry *entry = entries; entry < entries + count; entry++) {
        uint32_t word = packed[0] | packed[1] << CHAR_BIT | packed[2] << 2 * CHAR_BIT;
        packed += SHORT_BYTES;
        if (word == WHOLE_FOLLOWS) {
            memcpy(entry, packed, sizeof *entry);
            packed += sizeof *entry;
        } else {
            *entry = long_form(&before, word);
        }
        advance(&before, entry);
    }
    return entries;
}
