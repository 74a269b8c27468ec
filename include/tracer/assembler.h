/* Encodes the instructions that optally adds to a program. Only those that say so change the flags.
 * Addresses are plain integers here, since a jump may lead from any kind of address to
 * any other. */
#ifndef TRACER_ASSEMBLER_H
#define TRACER_ASSEMBLER_H

#include "tracer/encodings.h"
#include "tracer/x86.h"

#include <string.h>

enum { REL32_SIZE = 4, JUMP_SIZE = 5, LONG_JUMP_SIZE = 14 };

/* A buffer that machine code is written to. */
struct code {
    uint8_t *start, *next, *end;
    uint64_t address; /* at which `start` will run */
};

static inline struct code code_in(uint8_t *buffer, size_t size, uint64_t address)
{
    return (struct code){buffer, buffer, buffer + size, address};
}

static inline size_t code_size(const struct code *code)
{
    return (size_t)(code->next - code->start);
}

static inline uint64_t code_here(const struct code *code)
{
    return code->address + code_size(code);
}

static inline bool fits_32_bits(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

/* Whether a rel32 in any of the next few instructions can lead to `target`. */
static inline bool code_reaches(const struct code *code, uint64_t target)
{
    const uint64_t few_instructions = 64;
    return fits_32_bits(target - code_here(code)) &&
           fits_32_bits(target - code_here(code) - few_instructions);
}

static inline void asm_bytes(struct code *code, const void *bytes, size_t size)
{
    g_assert(size <= (size_t)(code->end - code->next));
    memcpy(code->next, bytes, size);
    code->next += size;
}

#define ASM(code, ...)                                                                             \
    asm_bytes(code, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static inline void asm_u32(struct code *code, uint32_t value)
{
    asm_bytes(code, &value, sizeof value);
}

/* The distance to `target` from the end of these four bytes. */
static inline void asm_rel32(struct code *code, uint64_t target)
{
    asm_u32(code, (uint32_t)(target - code_here(code) - REL32_SIZE));
}

/* The operand [base + displacement] behind an opcode. EVEX scales a short displacement, so it must
 * not be given one. */
void asm_operand(struct code *code, unsigned reg, enum gpr base, int32_t displacement,
                 bool may_be_short);

/* In these loads and stores, `offset` is from the gs base. */
void asm_load(struct code *code, enum gpr target, int32_t offset);
void asm_load_32(struct code *code, enum gpr target, int32_t offset);
void asm_store(struct code *code, int32_t offset, enum gpr source);
void asm_store_32(struct code *code, int32_t offset, enum gpr source);
void asm_store_constant_32(struct code *code, int32_t offset, uint32_t value);
void asm_exchange_32(struct code *code, int32_t offset, enum gpr other);
void asm_pop(struct code *code, int32_t offset);
void asm_jump_through(struct code *code, int32_t offset);
/* Changes the flags but for CF. */
void asm_increment(struct code *code, int32_t offset);

void asm_set(struct code *code, enum gpr target, uint64_t value);
/* The same, and shorter for an address near the code. */
void asm_set_to_address(struct code *code, enum gpr target, uint64_t address);
/* For an address in the code that is not known yet. Returns the rel32's end, for asm_land_far. */
uint8_t *asm_set_to_label(struct code *code, enum gpr target);
/* Loads 1, 2, 4 or 8 bytes, and clears the rest. */
void asm_load_r11_from(struct code *code, uint64_t address, size_t size);
void asm_add_constant(struct code *code, enum gpr target, enum gpr source, int32_t value);
void asm_add(struct code *code, enum gpr target, enum gpr first, enum gpr second, int32_t value);
void asm_push(struct code *code, enum gpr source);
void asm_not(struct code *code, enum gpr target);
/* Leaves rcx zero if it was not negative, and below 2^56. */
void asm_keep_sign_of_rcx(struct code *code);
void asm_jump(struct code *code, uint64_t target);
/* Takes up to LONG_JUMP_SIZE bytes, where a rel32 falls short. */
void asm_jump_anywhere(struct code *code, uint64_t target);
/* Long forward jumps. Each returns the end of its rel32, for asm_land_far. */
uint8_t *asm_skip_far(struct code *code);
uint8_t *asm_skip_far_if(struct code *code, unsigned condition);
uint8_t *asm_skip_far_if_rcx_zero(struct code *code);
uint8_t *asm_skip_far_unless_rcx_zero(struct code *code);
uint8_t *asm_call_far(struct code *code);
void asm_nops(struct code *code, size_t size);

/* Short forward jumps, which go to where asm_land is called. */
uint8_t *asm_skip(struct code *code);
uint8_t *asm_skip_if_rcx_zero(struct code *code);
void asm_land(struct code *code, uint8_t *skip);
void asm_jump_back(struct code *code, const uint8_t *target);
/* Goes back unless rcx is 1, and leaves it changed. */
void asm_jump_back_unless_rcx_one(struct code *code, const uint8_t *target);

/* Jumps any distance unless rcx is 1, and leaves rcx changed. Returns the end of the rel32, for
 * asm_land_far. */
uint8_t *asm_skip_far_unless_rcx_one(struct code *code);
/* Makes a jump of asm_skip_far_unless_rcx_one be taken whatever rcx holds, with one store. */
void asm_make_unconditional(uint8_t *skip);
void asm_land_far(struct code *code, uint8_t *skip);
void asm_aim_far(const struct code *code, uint8_t *skip, uint64_t target);

#endif
