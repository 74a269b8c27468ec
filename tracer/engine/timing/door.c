#include "door.h"

#include <string.h>

enum { JUMP = 0xe9, CALL = 0xe8, IGNORED_PREFIX = 0x2e, TRIES = 32 };

/* One-byte opcodes that are invalid in 64-bit mode. int3 alone would always jump backwards, and
 * there is no room below a program that is linked at a fixed address. */
static const uint8_t guards[] = {0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f,
                                 0x27, 0x2f, 0x37, 0x3f, 0x60, 0x61, 0xce};

static unsigned first_length(const struct door *door)
{
    return (unsigned)__builtin_ctz(door->starts >> 1) + 1;
}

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

void door_design_trap(struct door *door)
{
    door->covered = (uint8_t)first_length(door);
    door->bytes[0] = guards[0];
    door->size = 1;
    door->is_call = false;
    door->landing = 0;
}

/* The door before may have any of these bytes as the highest of its distance. Half of them would
 * send it backwards, where a program at a fixed address has no room, and half forwards, where a
 * library has none: so most are chosen to suit the address. */
static uint8_t free_byte(const struct door *door, uint32_t any)
{
    const uint8_t backwards = 0x80;
    uint8_t byte = (uint8_t)any;
    bool any_direction = any >> 30 == 0;
    return any_direction ? byte : door->address > INT32_MAX ? byte | backwards : byte & ~backwards;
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
                                                       : free_byte(door, any);
        }
        int32_t distance;
        memcpy(&distance, distance_of(door, prefixes), sizeof distance);
        door->landing = door->address + prefixes + JUMP_BYTES + (uint64_t)(int64_t)distance;
        if (territory_can_land(territory, door->landing))
            return true;
    }
    return false;
}

struct layout {
    uint8_t covered, prefixes;
};

/* In order of merit: the fewer instructions are spoilt, the fewer guards there are to run into. */
static unsigned list_layouts(const struct door *door, size_t available, struct layout *layouts)
{
    unsigned count = 0;
    for (uint8_t covered = 1; covered <= door->room; covered++) {
        unsigned most = covered < JUMP_BYTES ? first_length(door) - 1 : 0;
        for (uint8_t prefixes = 0; (door->starts >> covered & 1) && prefixes <= most; prefixes++)
            if ((size_t)prefixes + JUMP_BYTES <= available)
                layouts[count++] = (struct layout){covered, prefixes};
    }
    return count;
}

bool door_design(struct door *door, const uint8_t *code, size_t available, bool scatter,
                 const struct territory *territory, GRand *random)
{
    door->is_call = door->call_length >= JUMP_BYTES && door->call_length <= DOOR_MOST_BYTES;
    door->landing = 0;
    if (first_length(door) >= JUMP_BYTES) {
        door->covered = (uint8_t)first_length(door);
        unsigned prefixes = door->is_call ? door->covered - JUMP_BYTES : 0;
        write_opcode(door, prefixes);
        return !scatter || find_landing(door, prefixes, code, territory, random);
    }
    struct layout layouts[JUMP_BYTES * JUMP_BYTES];
    unsigned count = list_layouts(door, available, layouts);
    unsigned skipped = scatter ? g_rand_int(random) >> 1 : 0;
    for (unsigned i = 0; i < count; i++) {
        struct layout layout = layouts[(skipped + i) % count];
        door->covered = layout.covered;
        if (find_landing(door, layout.prefixes, code, territory, random))
            return true;
    }
    return false;
}
