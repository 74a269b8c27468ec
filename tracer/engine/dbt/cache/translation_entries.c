#include "translation_entries.h"

#include <string.h>

enum { DISTANCE_BITS = 6, WHOLE_FOLLOWS = (1 << DISTANCE_BITS) - 1 };

/* An entry as it differs from the one before; for `at`, from the last of its pc_kind. */
struct __attribute__((packed)) difference {
    unsigned offset : DISTANCE_BITS; /* or WHOLE_FOLLOWS */
    signed at : DISTANCE_BITS;
    unsigned pc_kind : PC_KIND_BITS;
    unsigned pending_fixup : FIXUP_BITS;
    bool spills_rcx : 1, spills_r11 : 1;
    bool verbatim : 1, counted : 1, recording : 1;
    signed stack_words : 2;
};
G_STATIC_ASSERT(sizeof(struct difference) + sizeof(struct translation_entry) == PACKED_ENTRY_BYTES);

/* What the next difference is from. */
struct position {
    uint32_t offset;
    uint16_t at[IN_LOOKUP + 1]; /* by pc_kind */
};

static void advance(struct position *before, struct translation_entry entry)
{
    before->offset = entry.offset;
    before->at[entry.pc_kind] = entry.at;
}

size_t translation_entries_pack(const struct translation_entry *entries, size_t count,
                                uint8_t *packed)
{
    struct position before = {0};
    uint8_t *next = packed;
    for (size_t i = 0; i < count; i++) {
        struct translation_entry entry = entries[i];
        unsigned offset = entry.offset - before.offset;
        int at = entry.at - before.at[entry.pc_kind];
        bool fits = (offset < WHOLE_FOLLOWS) &
                    ((unsigned)(at + (1 << (DISTANCE_BITS - 1))) >> DISTANCE_BITS == 0) &
                    !(entry.spilled & ~(1U << GPR_RCX | 1U << GPR_R11));
        struct difference difference = {fits ? offset : WHOLE_FOLLOWS,
                                        at,
                                        entry.pc_kind,
                                        entry.pending_fixup,
                                        entry.spilled >> GPR_RCX & 1,
                                        entry.spilled >> GPR_R11 & 1,
                                        entry.verbatim,
                                        entry.counted,
                                        entry.recording,
                                        entry.stack_words};
        memcpy(next, &difference, sizeof difference);
        memcpy(next + sizeof difference, &entries[i], sizeof entry);
        next += fits ? sizeof difference : PACKED_ENTRY_BYTES;
        advance(&before, entry);
    }
    return (size_t)(next - packed);
}

static struct translation_entry apply(const struct position *before, struct difference difference)
{
    return (struct translation_entry){
        .at = (uint16_t)(before->at[difference.pc_kind] + difference.at),
        .spilled = difference.spills_rcx << GPR_RCX | difference.spills_r11 << GPR_R11,
        .offset = before->offset + difference.offset,
        .pc_kind = difference.pc_kind,
        .pending_fixup = difference.pending_fixup,
        .verbatim = difference.verbatim,
        .counted = difference.counted,
        .recording = difference.recording,
        .stack_words = difference.stack_words,
    };
}

struct translation_entry *translation_entries_unpack(const uint8_t *packed, size_t count)
{
    struct translation_entry *entries = g_new(struct translation_entry, count);
    struct position before = {0};
    for (size_t i = 0; i < count; i++) {
        struct difference difference;
        memcpy(&difference, packed, sizeof difference);
        bool is_whole = difference.offset == WHOLE_FOLLOWS;
        if (is_whole)
            memcpy(&entries[i], packed + sizeof difference, sizeof *entries);
        else
            entries[i] = apply(&before, difference);
        packed += is_whole ? PACKED_ENTRY_BYTES : sizeof difference;
        advance(&before, entries[i]);
    }
    return entries;
}
