/* Doors: the jumps that lead out of the program's code, from any instruction however short.
 *
 * A jump has five bytes, and other code may branch to any instruction among them. So where an
 * instruction starts within a door, one of two things holds:
 *
 *   - It is left as it is, and its bytes double as part of the jump's distance.
 *   - Its first byte is an invalid opcode, a guard, at which the tracer sends a stray thread on.
 *
 * Either leaves little choice of where the jump lands, so a second jump is mapped just there. */
#ifndef TIMING_DOOR_H
#define TIMING_DOOR_H

#include "territory.h"

enum { JUMP_BYTES = 5, DOOR_MOST_BYTES = 8 };

struct door {
    program_address address;
    uint32_t starts; /* a bit for each instruction that starts within `room`, and one for its end */
    uint8_t room;    /* whole instructions that nothing is known to enter but at the first */
    uint8_t instruction_bytes; /* of the room; the rest is a gap in the code */
    uint8_t call_length;       /* if the first is a call */

    /* Chosen by door_design. */
    uint8_t bytes[DOOR_MOST_BYTES], size;
    uint8_t covered; /* whole instructions that those bytes spoil */
    bool is_call; /* it pushes what the call in its place would, so that the return is foreseen */
    program_address landing; /* 0 if it can lead anywhere nearby; see door_aim */
};

/* `code` is what will lie from the door's address on. With `scatter` its bytes are as
 * random as they can be, which gives the door before it other choices. */
bool door_design(struct door *door, const uint8_t *code, size_t available, bool scatter,
                 const struct territory *territory, GRand *random);
/* The last resort: only a guard, so that the tracer has to send every thread on. */
void door_design_trap(struct door *door);
void door_aim(struct door *door, program_address landing);

#endif
