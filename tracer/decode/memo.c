/* Remembers forms, so that Zydis sees each only once.
 *
 * A form's key is the bytes before its displacement and immediates. No key is the start of another,
 * so a lookup just tries each length. Before that it tries the form that last began with the same
 * bytes, which is nearly always the one. */
#include "instruction.h"
#include "spelling.h"

#include <stdlib.h>
#include <string.h>

/* A short key and its length fit one word. The rare longer ones are parsed on every call. */
enum { SHORT_KEY_MAX = 7, FIRST_SLOT_BITS = 12, LATEST_BITS = 13, CACHE_LINE = 64 };

/* A lookup is a chain of cache misses, so the tables are small, and what is read of a form to copy
 * its instruction shares a line with the key. */
struct known_form {
    _Alignas(CACHE_LINE) uint64_t key;
    struct instruction_form form;
    const struct memory_use *memory_use; /* NULL until it is asked for */
    uint8_t example[INSTRUCTION_MAX_LENGTH];
    struct execution execution; /* all zero until it is asked for */
};

enum { START_LENGTH = 3 }; /* the most bytes that choose among the latest forms */
enum { FORMS_PER_CHUNK = 1024, MOST_CHUNKS = 1 << 14, INDEX_BITS = 24 };

static struct {
    uint8_t shortfalls[1 << 16]; /* by two bytes: how much shorter than START_LENGTH their key is */
    const struct known_form *latest[1 << LATEST_BITS];
    uint32_t *slots; /* a form's index below some bits of its hash; 0 if empty */
    unsigned slot_bits;
    uint32_t form_count;
    GHashTable *long_keys; /* GBytes to form */
    struct known_form *chunks[MOST_CHUNKS];
} memo;

/* They are numbered from 1. */
static struct known_form *form_at(uint32_t index)
{
    return &memo.chunks[index / FORMS_PER_CHUNK][index % FORMS_PER_CHUNK];
}

static struct known_form *new_chunk(void)
{
    size_t size = FORMS_PER_CHUNK * sizeof(struct known_form);
    void *chunk = aligned_alloc(CACHE_LINE, size);
    if (!chunk)
        g_error("out of memory");
    return memset(chunk, 0, size);
}

static struct known_form *known_form_of(const struct instruction_form *form)
{
    return (struct known_form *)(void *)((char *)form - offsetof(struct known_form, form));
}

static uint64_t first_word(const uint8_t *bytes, size_t available)
{
    uint64_t word = 0;
    if (G_LIKELY(available >= sizeof word)) {
        memcpy(&word, bytes, sizeof word);
        return word;
    }
    if (available >= sizeof(uint32_t)) {
        uint32_t low, high;
        memcpy(&low, bytes, sizeof low);
        memcpy(&high, bytes + available - sizeof high, sizeof high);
        return low | (uint64_t)high << 8 * (available - sizeof high);
    }
    while (available > 0)
        word = word << 8 | bytes[--available];
    return word;
}

static uint64_t short_key(uint64_t word, unsigned length)
{
    return word << (64 - 8 * length) | length;
}

static size_t first_two(uint64_t word)
{
    return GUINT16_FROM_BE((uint16_t)word);
}

static const struct known_form **latest_like(uint64_t word)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    uint32_t start = (uint32_t)word
                     << 8 * (sizeof start - START_LENGTH + memo.shortfalls[first_two(word)]);
    return &memo.latest[start * golden_ratio >> (32 - LATEST_BITS)];
}

static uint32_t hash_of(uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (key ^ key >> 32) * golden_ratio >> 32;
}

static size_t next_slot(size_t slot)
{
    return (slot + 1) & (((size_t)1 << memo.slot_bits) - 1);
}

static inline struct known_form *find(uint64_t key)
{
    uint32_t hash = hash_of(key);
    for (size_t i = hash >> (32 - memo.slot_bits); memo.slots[i]; i = next_slot(i)) {
        uint32_t index = memo.slots[i] ^ hash << INDEX_BITS;
        if (index >> INDEX_BITS == 0 && form_at(index)->key == key)
            return form_at(index);
    }
    return NULL;
}

static void insert(uint32_t index)
{
    uint32_t hash = hash_of(form_at(index)->key);
    size_t i = hash >> (32 - memo.slot_bits);
    while (memo.slots[i])
        i = next_slot(i);
    memo.slots[i] = hash << INDEX_BITS | index;
}

static void make_room(void)
{
    if (memo.slots && memo.form_count < (size_t)1 << (memo.slot_bits - 1))
        return;
    memo.slot_bits = memo.slots ? memo.slot_bits + 1 : FIRST_SLOT_BITS;
    g_free(memo.slots);
    memo.slots = g_new0(uint32_t, (size_t)1 << memo.slot_bits);
    for (uint32_t index = 1; index <= memo.form_count; index++)
        if (form_at(index)->key)
            insert(index);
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

static struct known_form *new_form(const struct instruction *instruction, const uint8_t *bytes)
{
    make_room();
    uint32_t index = ++memo.form_count;
    g_assert(index < FORMS_PER_CHUNK * MOST_CHUNKS);
    struct known_form **chunk = &memo.chunks[index / FORMS_PER_CHUNK];
    if (!*chunk)
        *chunk = new_chunk();
    struct known_form *known = form_at(index);
    instruction_describe(instruction, &known->form);
    memcpy(known->example, bytes, known->form.length);
    return known;
}

static const struct instruction_form *intern_long(const struct instruction *instruction,
                                                  const uint8_t *bytes, unsigned length)
{
    if (!memo.long_keys)
        memo.long_keys = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) key = g_bytes_new(bytes, length);
    struct instruction_form *form = g_hash_table_lookup(memo.long_keys, key);
    if (!form) {
        form = &new_form(instruction, bytes)->form;
        g_hash_table_insert(memo.long_keys, g_bytes_ref(key), form);
    }
    return form;
}

static void note_length(uint64_t word, unsigned length)
{
    if (length == 2)
        memo.shortfalls[first_two(word)] = START_LENGTH - length;
    else if (length == 1)
        memset(&memo.shortfalls[first_two((uint8_t)word)], (int)(START_LENGTH - length),
               1 << CHAR_BIT);
}

static const struct instruction_form *learn(const uint8_t *bytes, size_t available)
{
    struct instruction instruction;
    if (!instruction_parse(bytes, available, &instruction))
        return NULL;
    unsigned length = key_length(&instruction.info);
    if (length > SHORT_KEY_MAX)
        return intern_long(&instruction, bytes, length);

    uint64_t word = first_word(bytes, available);
    struct known_form *known = new_form(&instruction, bytes);
    known->key = short_key(word, length);
    insert(memo.form_count);
    note_length(word, length);
    return &known->form;
}

G_GNUC_NO_INLINE static const struct instruction_form *search(const uint8_t *bytes,
                                                              size_t available)
{
    uint64_t word = first_word(bytes, available);
    for (unsigned length = START_LENGTH - memo.shortfalls[first_two(word)];
         memo.slots && length <= SHORT_KEY_MAX; length++) {
        const struct known_form *known = find(short_key(word, length));
        if (!known)
            continue;
        *latest_like(word) = known;
        return known->form.length <= available ? &known->form : NULL;
    }
    return learn(bytes, available);
}

const struct instruction_form *decode(const uint8_t *bytes, size_t available)
{
    uint64_t word = first_word(bytes, available);
    const struct known_form *known = *latest_like(word);
    return G_LIKELY(known && known->key == short_key(word, (uint8_t)known->key) &&
                    known->form.length <= available)
               ? &known->form
               : search(bytes, available);
}

void form_example(const struct instruction_form *form, struct instruction *instruction)
{
    instruction_parse(known_form_of(form)->example, form->length, instruction);
}

const struct memory_use *form_memory_use(const struct instruction_form *form)
{
    struct known_form *known = known_form_of(form);
    if (!known->memory_use)
        known->memory_use = memory_use_new(form, known->example);
    return known->memory_use;
}

static const struct execution *form_execution(const struct instruction_form *form)
{
    struct known_form *known = known_form_of(form);
    if (!known->execution.is_known)
        known->execution = execution_of(form);
    return &known->execution;
}

enum work form_work(const struct instruction_form *form)
{
    return form_execution(form)->work;
}

struct dataflow form_dataflow(const struct instruction_form *form)
{
    return form_execution(form)->flow;
}
