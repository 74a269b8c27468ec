/* Which memory an instruction reads and writes, in terms of the registers before it. Part of the
 * decode module. */
#ifndef TRACER_ACCESSES_H
#define TRACER_ACCESSES_H

#include "tracer/decode.h"

enum segment { SEGMENT_NONE, SEGMENT_FS, SEGMENT_GS };

/* segment + (base + index * scale + displacement), the sum in brackets cut to 32 bits if narrow. */
struct address_formula {
    enum gpr base, index;
    uint8_t scale;
    bool narrow;
    enum segment segment;
    int64_t displacement;
};

struct memory_access {
    struct address_formula formula; /* unfinished: use access_formula */
    uint8_t displacement_factor; /* of the instruction's own displacement; 0 for an implied one */
    bool rip_relative;
    bool writes;
    uint16_t size; /* of a lane or an iteration, where there are those */
};

enum access_pattern {
    PATTERN_PLAIN,
    PATTERN_REPEATED,   /* once for each count that rcx goes down */
    PATTERN_MASKED,     /* the active lanes */
    PATTERN_PACKED,     /* as many lanes from the start as are active: compress and expand */
    PATTERN_GATHERED,   /* the active lanes, each at the address plus its index */
    PATTERN_BIT_STRING, /* the word that holds bit number `selector` */
    PATTERN_TABLE,      /* the byte that the low byte of `selector` picks: xlat */
    PATTERN_LINE,       /* the aligned line around the address: clzero */
};

enum register_file { FILE_NONE, FILE_MASK, FILE_VECTOR, FILE_MMX };

struct lane_register {
    enum register_file file;
    uint8_t number;
    uint8_t bytes; /* that matter, from its start */
};

struct memory_use {
    enum access_pattern pattern;
    /* A mask register has a bit for each lane; in any other, a lane's top bit decides. */
    struct lane_register mask;
    uint8_t lanes;
    uint8_t mask_lanes; /* more than `lanes` in a broadcast, which uses each lane several times */
    struct lane_register indexes;
    uint8_t index_size, index_scale;
    enum gpr selector;

    /* What becomes of the registers that addresses are made of. */
    uint16_t gprs_written; /* a bit per enum gpr; without rsp if stack_change tells it all */
    int8_t stack_change;
    bool moves_segment; /* may change the base of fs or gs */

    uint8_t access_count;
    struct memory_access accesses[]; /* in the order in which they are made */
};

/* Worked out on first use, and kept as long as the form. */
const struct memory_use *form_memory_use(const struct instruction_form *form);
/* What a call, a return or a jump adds to rsp. */
int32_t branch_stack_rise(const struct instruction_form *form, const uint8_t *bytes);
/* Adds to `rise` what the instruction adds to rsp. False unless that is a constant. */
bool add_stack_rise(const struct instruction_form *form, const uint8_t *bytes, int64_t *rise);
/* For the instruction of this form that has these bytes and stands at `address`. */
struct address_formula access_formula(const struct memory_access *access,
                                      const struct instruction_form *form, const uint8_t *bytes,
                                      program_address address);

#endif
