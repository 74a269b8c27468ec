/* Remembers forms, so that Zydis sees each only once.
 *
 * A form's key is the bytes before its displacement and immediates. No key is the start of another,
 * so a lookup just tries the few key lengths that have been seen behind the first bytes. */
#include "instruction.h"
#include "spelling.h"

#include <string.h>

/* A short key and its length fit one word. The rare longer ones are parsed on every call. */
enum { SHORT_KEY_MAX = 7, FIRST_SLOT_BITS = 12, LENGTH_HASH_BITS = 15 };

struct known_form {
    struct instruction_form form;
    uint8_t example[INSTRUCTION_MAX_LENGTH];
    const struct memory_use *memory_use; /* NULL until it is asked for */
};

struct slot {
    uint64_t key; /* 0 if empty */
    const struct instruction_form *form;
};

static struct {
    /* A bit per length: up to 2 by the first two bytes, and the others by a hash of three. */
    uint8_t short_lengths[256][256], long_lengths[1 << LENGTH_HASH_BITS];
    struct slot *slots;
    unsigned slot_bits;
    size_t used;
    GHashTable *long_keys; /* GBytes to form */
} memo;

static uint64_t first_word(const uint8_t *bytes, size_t available)
{
    uint64_t word = 0;
    if (G_LIKELY(available >= sizeof word)) {
        memcpy(&word, bytes, sizeof word);
        return word;
    }
    while (available > 0)
        word = word << 8 | bytes[--available];
    return word;
}

static uint64_t short_key(uint64_t word, unsigned length)
{
    return word << (64 - 8 * length) | length;
}

static uint8_t *long_lengths_of(uint64_t word)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    return &memo.long_lengths[(uint32_t)(word << 8) * golden_ratio >> (32 - LENGTH_HASH_BITS)];
}

static inline struct slot *find_slot(uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t mask = ((size_t)1 << memo.slot_bits) - 1;
    size_t i = ((key ^ key >> 32) * golden_ratio) >> (64 - memo.slot_bits);
    while (memo.slots[i].key != key && memo.slots[i].key != 0)
        i = (i + 1) & mask;
    return &memo.slots[i];
}

static void make_room(void)
{
    size_t capacity = memo.slots ? (size_t)1 << memo.slot_bits : 0;
    if (memo.used < capacity / 2)
        return;
    g_autofree struct slot *old = memo.slots;
    memo.slot_bits = old ? memo.slot_bits + 1 : FIRST_SLOT_BITS;
    memo.slots = g_new0(struct slot, (size_t)1 << memo.slot_bits);
    for (size_t i = 0; i < capacity; i++)
        if (old[i].key != 0)
            *find_slot(old[i].key) = old[i];
}

static unsigned key_length(const ZydisDecodedInstruction *info)
{
    bool last_byte_matters = info->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
                             info->mnemonic == ZYDIS_MNEMONIC_INT ||
                             info->mnemonic == ZYDIS_MNEMONIC_ENTER ||
                             is_spelt_by_immediate(info->mnemonic);
    if (last_byte_matters)
        return info->length;
    if (info->raw.disp.size != 0)
        return info->raw.disp.offset;
    return info->raw.imm[0].size != 0 ? info->raw.imm[0].offset : info->length;
}

static struct instruction_form *new_form(const struct instruction *instruction,
                                         const uint8_t *bytes)
{
    struct known_form *known = g_new0(struct known_form, 1);
    instruction_describe(instruction, &known->form);
    memcpy(known->example, bytes, known->form.length);
    return &known->form;
}

static const struct instruction_form *intern_long(const struct instruction *instruction,
                                                  const uint8_t *bytes, unsigned length)
{
    if (!memo.long_keys)
        memo.long_keys = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) key = g_bytes_new(bytes, length);
    struct instruction_form *form = g_hash_table_lookup(memo.long_keys, key);
    if (!form) {
        form = new_form(instruction, bytes);
        g_hash_table_insert(memo.long_keys, g_bytes_ref(key), form);
    }
    return form;
}

G_GNUC_NO_INLINE static const struct instruction_form *learn(const uint8_t *bytes, size_t available)
{
    struct instruction instruction;
    if (!instruction_parse(bytes, available, &instruction))
        return NULL;
    unsigned length = key_length(&instruction.info);
    if (length > SHORT_KEY_MAX)
        return intern_long(&instruction, bytes, length);

    make_room();
    struct slot slot = {short_key(first_word(bytes, available), length),
                        new_form(&instruction, bytes)};
    *find_slot(slot.key) = slot;
    memo.used++;
    if (length == 1)
        memset(memo.short_lengths[bytes[0]], 1 << 1, sizeof memo.short_lengths[0]);
    else if (length == 2)
        memo.short_lengths[bytes[0]][bytes[1]] = 1 << 2;
    else
        *long_lengths_of(first_word(bytes, available)) |= 1U << length;
    return slot.form;
}

const struct instruction_form *decode(const uint8_t *bytes, size_t available)
{
    uint64_t word = first_word(bytes, available);
    unsigned lengths = memo.short_lengths[word & 0xff][word >> 8 & 0xff] | *long_lengths_of(word);
    for (; lengths != 0; lengths &= lengths - 1) {
        const struct instruction_form *form =
            find_slot(short_key(word, __builtin_ctz(lengths)))->form;
        if (form)
            return form->length <= available ? form : NULL;
    }
    return learn(bytes, available);
}

void form_example(const struct instruction_form *form, struct instruction *instruction)
{
    instruction_parse(((const struct known_form *)form)->example, form->length, instruction);
}

const struct memory_use *form_memory_use(const struct instruction_form *form)
{
    struct known_form *known = (struct known_form *)form;
    if (!known->memory_use)
        known->memory_use = memory_use_new(form, known->example);
    return known->memory_use;
}
