/* Keeps each block once.
 *
 * A large program has hundreds of thousands, and looking them up is mostly cache misses. So a slot
 * holds the hash beside the index, where a GHashTable has two arrays. */
#include "store.h"

#include <string.h>

enum { FIRST_SLOT_BITS = 12 };

/* The bytes matter because generated code puts many versions at one address. */
static uint32_t block_hash(const struct block *block)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (block->address + ((uint64_t)block->object << 48)) * golden_ratio;
    uint64_t word = 0;
    uint32_t at = 0;
    for (; at + sizeof word <= block->size; at += sizeof word) {
        memcpy(&word, block->bytes + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * golden_ratio;
    }
    for (word = 0; at < block->size; at++)
        word = word << CHAR_BIT | block->bytes[at];
    return (uint32_t)((hash ^ hash >> 32 ^ word) * golden_ratio >> 32);
}

static bool block_equal(const struct block *a, const struct block *b)
{
    return a->address == b->address && a->object == b->object && a->size == b->size &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* The slot of a block like this one, or else the empty one for it. NULL is like none. */
static struct block_slot *find_slot(const struct profile *profile, uint32_t hash,
                                    const struct block *like)
{
    size_t mask = ((size_t)1 << profile->block_slot_bits) - 1;
    for (size_t i = hash >> (32 - profile->block_slot_bits);; i = (i + 1) & mask) {
        struct block_slot *slot = &profile->block_slots[i];
        if (!slot->block || (slot->hash == hash && like &&
                             block_equal(profile->blocks->pdata[slot->block - 1], like)))
            return slot;
    }
}

static void make_room(struct profile *profile)
{
    size_t capacity = profile->block_slots ? (size_t)1 << profile->block_slot_bits : 0;
    if (profile->blocks->len < capacity / 4 * 3)
        return;
    g_autofree struct block_slot *old = profile->block_slots;
    profile->block_slot_bits = old ? profile->block_slot_bits + 1 : FIRST_SLOT_BITS;
    profile->block_slots = g_new0(struct block_slot, (size_t)1 << profile->block_slot_bits);
    for (size_t i = 0; i < capacity; i++)
        if (old[i].block)
            *find_slot(profile, old[i].hash, NULL) = old[i];
}

static struct block_slot *slot_for(struct profile *profile, const struct block *like)
{
    make_room(profile);
    uint32_t hash = block_hash(like);
    struct block_slot *slot = find_slot(profile, hash, like);
    slot->hash = hash;
    return slot;
}

static struct block *append(struct profile *profile, const struct block *like,
                            struct block_slot *slot)
{
    struct block *block = store_allocate(profile, sizeof *block + like->size);
    *block = *like;
    block->bytes = memcpy(block + 1, like->bytes, like->size);
    block->index = profile->blocks->len;
    g_ptr_array_add(profile->blocks, block);
    slot->block = profile->blocks->len;
    return block;
}

struct block *store_find_block(struct profile *profile, const struct block *like)
{
    const struct block_slot *slot = slot_for(profile, like);
    return slot->block ? profile->blocks->pdata[slot->block - 1] : NULL;
}

struct block *store_append_block(struct profile *profile, const struct block *like)
{
    return append(profile, like, slot_for(profile, like));
}

uint32_t profile_add_block(struct profile *profile, uint32_t object, object_address address,
                           const uint8_t *bytes, size_t size)
{
    struct block like = {
        .object = object, .address = address, .bytes = bytes, .size = (uint32_t)size};
    struct block_slot *slot = slot_for(profile, &like);
    if (!slot->block)
        append(profile, &like, slot);
    return slot->block - 1;
}
