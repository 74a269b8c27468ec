#include "column.h"

enum { DIGIT_BITS = 7, DIGIT_MASK = 0x7f, CONTINUES = 0x80 };
enum { HAS_TAKEN = 1, HAS_ITERATIONS = 2, HAS_EXTRAS = 4, FLAG_BITS = 3 };

static uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value > DIGIT_MASK; value >>= DIGIT_BITS)
        *out++ = (uint8_t)(value | CONTINUES);
    *out++ = (uint8_t)value;
    return out;
}

static uint64_t get_number(struct column_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += DIGIT_BITS) {
        uint8_t byte = *reader->next++;
        value |= (uint64_t)(byte & DIGIT_MASK) << shift;
        if (!(byte & CONTINUES))
            return value;
    }
    reader->overrun = true;
    return 0;
}

/* The sign goes into the lowest bit, so that short steps back are small numbers too. */
static uint64_t step_between(uint64_t from, uint64_t to)
{
    uint64_t difference = to - from;
    return (difference << 1) ^ (0 - (difference >> 63));
}

static uint64_t take_step(struct column_reader *reader, uint64_t step)
{
    reader->previous += (step >> 1) ^ (0 - (step & 1));
    return reader->previous;
}

struct column column_new(void)
{
    return (struct column){.bytes = g_string_new(NULL)};
}

void column_put(struct column *column, uint64_t value)
{
    uint8_t bytes[NUMBER_MAX_SIZE];
    const uint8_t *end = put_number(bytes, step_between(column->previous, value));
    for (const uint8_t *byte = bytes; byte < end; byte++)
        g_string_append_c(column->bytes, (char)*byte);
    column->previous = value;
}

uint8_t *column_put_entry(uint8_t out[ENTRY_MAX_SIZE], uint32_t previous_block, uint32_t block,
                          const struct block_counts *counts, const struct extras *extras)
{
    uint64_t present = 0;
    for (size_t i = 0; extras && i < EXTRA_COUNT; i++)
        present |= (uint64_t)(extras->count[i] != 0) << i;
    uint64_t flags = (counts->taken ? HAS_TAKEN : 0) | (counts->iterations ? HAS_ITERATIONS : 0) |
                     (present ? HAS_EXTRAS : 0);
    uint8_t *end = put_number(out, step_between(previous_block, block) << FLAG_BITS | flags);
    end = put_number(end, counts->runs);
    if (counts->taken)
        end = put_number(end, counts->taken);
    if (counts->iterations)
        end = put_number(end, counts->iterations);
    if (present)
        end = put_number(end, present);
    for (; present; present &= present - 1)
        end = put_number(end, extras->count[__builtin_ctzll(present)]);
    return end;
}

struct column_reader column_open(const uint8_t *bytes, size_t size)
{
    return (struct column_reader){.next = bytes, .end = size ? bytes + size : bytes};
}

bool column_has_more(const struct column_reader *reader)
{
    return reader->next < reader->end && !reader->overrun;
}

uint64_t column_get(struct column_reader *reader)
{
    return take_step(reader, get_number(reader));
}

uint64_t column_get_entry(struct column_reader *reader, struct block_counts *counts,
                          struct extras *extras)
{
    uint64_t head = get_number(reader);
    counts->runs = get_number(reader);
    counts->taken = head & HAS_TAKEN ? get_number(reader) : 0;
    counts->iterations = head & HAS_ITERATIONS ? get_number(reader) : 0;
    *extras = (struct extras){0};
    uint64_t present = head & HAS_EXTRAS ? get_number(reader) : 0;
    for (; present; present &= present - 1) {
        uint64_t value = get_number(reader);
        int extra = __builtin_ctzll(present);
        if (extra < EXTRA_COUNT) /* a later optally may know more */
            extras->count[extra] = value;
    }
    return take_step(reader, head >> FLAG_BITS);
}
