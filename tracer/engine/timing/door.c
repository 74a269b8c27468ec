#include "door.h"

#include <string.h>

enum { JUMP = 0xe9, CALL = 0xe8, IGNORED_PREFIX = 0x2e, MOST_PREFIXES = 3, TRIES = 32 };

/* One-byte opcodes that are invalid in 64-bit mode. int3 alone would always jump backwards, and
 * there is no room below a program that is linked at a fixed address. */
static const uint8_t guards[] = {0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f,
                                 0x27, 0x2f, 0x37, 0x3f, 0x60, 0x61, 0xce};

static uint8_t *distance_of(struct door *door, unsigned prefixes)
{
    return door->bytes + prefixes + 1;
}

static void write_opcode(struct door *door, unsigned prefixes)
{
    memset(door->bytes, IGNORED_PREFIX, prefixes);
    door->bytes[prefixes] = door->is_call ? CALL : JUMP;
    door->size = (uint8_t)MIN(prefixes + JUMP_BYTES, door->covered);
}

void door_aim(struct door *door, program_address landing)
{
    int32_t distance = (int32_t)(landing - (door->address + door->size));
    memcpy(distance_of(door, door->size - JUMP_BYTES), &distance, sizeof distance);
    door->landing = landing;
}

static bool find_landing(struct door *door, unsigned prefixes, const uint8_t *code,
                         const struct territory *territory, GRand *random)
{
    write_opcode(door, prefixes);
    for (int try = 0; try < TRIES; try++) {
        for (unsigned i = prefixes + 1; i < prefixes + JUMP_BYTES; i++) {
            uint32_t any = g_rand_int(random);
            door->bytes[i] = i >= door->covered        ? code[i]
                             : (door->starts >> i & 1) ? guards[any % sizeof guards]
                                                       : (uint8_t)any;
        }
        int32_t distance;
        memcpy(&distance, distance_of(door, prefixes), sizeof distance);
        door->landing = door->address + prefixes + JUMP_BYTES + (uint64_t)(int64_t)distance;
        if (territory_can_land(territory, door->landing))
            return true;
    }
    return false;
}

bool door_design(struct door *door, const uint8_t *code, size_t available, bool scatter,
                 const struct territory *territory, GRand *random)
{
    unsigned first = (unsigned)__builtin_ctz(door->starts >> 1) + 1;
    door->is_call = door->call_length >= JUMP_BYTES && door->call_length <= DOOR_MOST_BYTES;
    door->landing = 0;
    if (first >= JUMP_BYTES) {
        unsigned prefixes = door->is_call ? first - JUMP_BYTES : 0;
        door->covered = (uint8_t)first;
        write_opcode(door, prefixes);
        return !scatter || find_landing(door, prefixes, code, territory, random);
    }
    /* The fewer instructions are spoilt, the fewer guards there are to run into. */
    for (door->covered = (uint8_t)first; door->covered <= door->room; door->covered++) {
        if (!(door->starts >> door->covered & 1))
            continue;
        unsigned most_prefixes = door->covered < JUMP_BYTES ? MIN(first - 1, MOST_PREFIXES) : 0;
        for (unsigned prefixes = 0; prefixes <= most_prefixes; prefixes++)
            if (prefixes + JUMP_BYTES <= available &&
                find_landing(door, prefixes, code, territory, random))
                return true;
    }
    return false;
}
