#include "tracer/assembler.h"

enum { LONGEST_NOP = 8 };
enum { STORE_CONSTANT = 0xc7, SET_REGISTER = 0xb8, POP = 0x8f, GROUP_3 = 0xf7, GROUP_3_NOT = 2 };
enum { PUSH_REGISTER = 0x50, TWO_BYTE_OPCODE = 0x0f, MOVZX_BYTE = 0xb6, MOVZX_WORD = 0xb7 };
enum { JUMP_SHORT = 0xeb, JRCXZ = 0xe3, LOOP = 0xe2 };

static uint8_t modrm(unsigned mode, unsigned reg, unsigned rm)
{
    return (uint8_t)(mode << 6 | (reg & 7) << 3 | (rm & 7));
}

static uint8_t rex_bits(unsigned reg, unsigned index, unsigned base)
{
    return (uint8_t)((reg >> 3) << 2 | (index >> 3) << 1 | base >> 3);
}

static void with_gs(struct code *code, uint8_t rex, uint8_t opcode, unsigned reg, int32_t offset)
{
    rex |= rex_bits(reg, 0, 0);
    uint8_t operand = modrm(0, reg, MODRM_RM_SIB);
    if (rex != PREFIX_REX)
        ASM(code, PREFIX_GS, rex, opcode, operand, SIB_NO_REGISTERS);
    else
        ASM(code, PREFIX_GS, opcode, operand, SIB_NO_REGISTERS);
    asm_u32(code, (uint32_t)offset);
}

void asm_load(struct code *code, enum gpr target, int32_t offset)
{
    with_gs(code, PREFIX_REX_W, OPCODE_LOAD, target, offset);
}

void asm_load_32(struct code *code, enum gpr target, int32_t offset)
{
    with_gs(code, PREFIX_REX, OPCODE_LOAD, target, offset);
}

void asm_store(struct code *code, int32_t offset, enum gpr source)
{
    with_gs(code, PREFIX_REX_W, OPCODE_STORE, source, offset);
}

void asm_store_32(struct code *code, int32_t offset, enum gpr source)
{
    with_gs(code, PREFIX_REX, OPCODE_STORE, source, offset);
}

void asm_store_constant_32(struct code *code, int32_t offset, uint32_t value)
{
    with_gs(code, PREFIX_REX, STORE_CONSTANT, 0, offset);
    asm_u32(code, value);
}

void asm_exchange_32(struct code *code, int32_t offset, enum gpr other)
{
    with_gs(code, PREFIX_REX, OPCODE_EXCHANGE, other, offset);
}

void asm_push(struct code *code, enum gpr source)
{
    if (source >= GPR_R8)
        ASM(code, PREFIX_REX | rex_bits(0, 0, source));
    ASM(code, PUSH_REGISTER | (source & 7));
}

void asm_pop(struct code *code, int32_t offset)
{
    with_gs(code, PREFIX_REX, POP, 0, offset);
}

void asm_jump_through(struct code *code, int32_t offset)
{
    with_gs(code, PREFIX_REX, OPCODE_GROUP_5, GROUP_5_JUMP, offset);
}

void asm_increment(struct code *code, int32_t offset)
{
    with_gs(code, PREFIX_REX_W, OPCODE_GROUP_5, GROUP_5_INCREMENT, offset);
}

void asm_set(struct code *code, enum gpr target, uint64_t value)
{
    bool wide = value > UINT32_MAX;
    if (wide || target >= GPR_R8)
        ASM(code, (wide ? PREFIX_REX_W : PREFIX_REX) | rex_bits(0, 0, target));
    ASM(code, SET_REGISTER | (target & 7));
    asm_u32(code, (uint32_t)value);
    if (wide)
        asm_u32(code, (uint32_t)(value >> 32));
}

uint8_t *asm_set_to_label(struct code *code, enum gpr target)
{
    ASM(code, PREFIX_REX_W | rex_bits(target, 0, 0), OPCODE_LEA, modrm(0, target, MODRM_RM_RIP), 0,
        0, 0, 0);
    return code->next;
}

void asm_set_to_address(struct code *code, enum gpr target, uint64_t address)
{
    if (address > UINT32_MAX && code_reaches(code, address))
        asm_aim_far(code, asm_set_to_label(code, target), address);
    else
        asm_set(code, target, address);
}

void asm_load_r11_from(struct code *code, uint64_t address, size_t size)
{
    bool is_near = code_reaches(code, address);
    if (!is_near)
        asm_set(code, GPR_R11, address);
    ASM(code,
        (size == sizeof(uint64_t) ? PREFIX_REX_W : PREFIX_REX) | rex_bits(GPR_R11, 0, GPR_R11));
    if (size >= sizeof(uint32_t))
        ASM(code, OPCODE_LOAD);
    else
        ASM(code, TWO_BYTE_OPCODE, size == 1 ? MOVZX_BYTE : MOVZX_WORD);
    ASM(code, modrm(0, GPR_R11, is_near ? MODRM_RM_RIP : GPR_R11));
    if (is_near)
        asm_rel32(code, address);
}

/* rsp as `second` means none. */
void asm_add(struct code *code, enum gpr target, enum gpr first, enum gpr second, int32_t value)
{
    unsigned mode = value != (int8_t)value ? 2 : value != 0 || (first & 7) == GPR_RBP;
    ASM(code, PREFIX_REX_W | rex_bits(target, second, first), OPCODE_LEA);
    if (second != GPR_RSP || (first & 7) == GPR_RSP)
        ASM(code, modrm(mode, target, MODRM_RM_SIB), modrm(0, second, first));
    else
        ASM(code, modrm(mode, target, first));
    if (mode == 1)
        ASM(code, (uint8_t)value);
    else if (mode == 2)
        asm_u32(code, (uint32_t)value);
}

void asm_add_constant(struct code *code, enum gpr target, enum gpr source, int32_t value)
{
    asm_add(code, target, source, GPR_RSP, value);
}

void asm_not(struct code *code, enum gpr target)
{
    ASM(code, PREFIX_REX_W | rex_bits(0, 0, target), GROUP_3, modrm(3, GROUP_3_NOT, target));
}

void asm_keep_sign_of_rcx(struct code *code)
{
    ASM(code, BSWAP_RCX);
    ASM(code, MOVZX_ECX_CL);
}

void asm_jump(struct code *code, uint64_t target)
{
    ASM(code, JMP);
    asm_rel32(code, target);
}

void asm_jump_anywhere(struct code *code, uint64_t target)
{
    if (code_reaches(code, target)) {
        asm_jump(code, target);
    } else {
        ASM(code, JMP_THROUGH_RIP, 0, 0, 0, 0);
        asm_bytes(code, &target, sizeof target);
    }
}

uint8_t *asm_skip_far(struct code *code)
{
    ASM(code, JMP, 0, 0, 0, 0);
    return code->next;
}

uint8_t *asm_skip_far_if(struct code *code, unsigned condition)
{
    ASM(code, JUMP_IF(condition), 0, 0, 0, 0);
    return code->next;
}

uint8_t *asm_skip_far_if_rcx_zero(struct code *code)
{
    uint8_t *zero = asm_skip_if_rcx_zero(code);
    uint8_t *other = asm_skip(code);
    asm_land(code, zero);
    uint8_t *skip = asm_skip_far(code);
    asm_land(code, other);
    return skip;
}

uint8_t *asm_skip_far_unless_rcx_zero(struct code *code)
{
    uint8_t *zero = asm_skip_if_rcx_zero(code);
    uint8_t *skip = asm_skip_far(code);
    asm_land(code, zero);
    return skip;
}

uint8_t *asm_call_far(struct code *code)
{
    ASM(code, CALL_DIRECT, 0, 0, 0, 0);
    return code->next;
}

void asm_nops(struct code *code, size_t size)
{
    static const uint8_t nops[LONGEST_NOP][LONGEST_NOP] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
    };
    for (size_t part; size > 0; size -= part) {
        part = MIN(size, LONGEST_NOP);
        asm_bytes(code, nops[part - 1], part);
    }
}

uint8_t *asm_skip(struct code *code)
{
    ASM(code, JUMP_SHORT, 0);
    return code->next;
}

uint8_t *asm_skip_if_rcx_zero(struct code *code)
{
    ASM(code, JRCXZ, 0);
    return code->next;
}

void asm_land(struct code *code, uint8_t *skip)
{
    g_assert(code->next - skip <= INT8_MAX);
    skip[-1] = (uint8_t)(code->next - skip);
}

static void short_branch_back(struct code *code, uint8_t opcode, const uint8_t *target)
{
    ptrdiff_t distance = target - (code->next + 2);
    g_assert(distance >= INT8_MIN);
    ASM(code, opcode, (uint8_t)distance);
}

void asm_jump_back(struct code *code, const uint8_t *target)
{
    short_branch_back(code, JUMP_SHORT, target);
}

/* Returns the opcode of a short branch that is taken unless rcx was 1. That is `loop`, but Intel's
 * is slow, and there rcx is made 1 or 0 for `jrcxz`. A branch that is taken in the usual case would
 * be shorter, and would cost a large program more. */
static uint8_t put_test_for_one(struct code *code)
{
    if (!__builtin_cpu_is("intel") || !__builtin_cpu_supports("bmi2"))
        return LOOP;
    asm_add_constant(code, GPR_RCX, GPR_RCX, -1);
    ASM(code, PEXT_RCX_RCX_RCX);
    asm_add_constant(code, GPR_RCX, GPR_RCX, 1);
    ASM(code, PDEP_RCX_RCX_RCX);
    return JRCXZ;
}

void asm_jump_back_unless_rcx_one(struct code *code, const uint8_t *target)
{
    short_branch_back(code, put_test_for_one(code), target);
}

/* The branch has no long form. It leads into the operand of a nop, where a jump lies. */
static const uint8_t over_nop[] = {3, 0x0f, 0x1f, 0x84};

uint8_t *asm_skip_far_unless_rcx_one(struct code *code)
{
    uint8_t opcode = put_test_for_one(code);
    ASM(code, opcode);
    asm_bytes(code, over_nop, sizeof over_nop);
    return asm_skip_far(code);
}

void asm_make_unconditional(uint8_t *skip)
{
    *(skip - JUMP_SIZE - sizeof over_nop - 1) = JUMP_SHORT;
}

void asm_aim_far(const struct code *code, uint8_t *skip, uint64_t target)
{
    uint32_t distance = (uint32_t)(target - code->address - (size_t)(skip - code->start));
    memcpy(skip - REL32_SIZE, &distance, sizeof distance);
}

void asm_land_far(struct code *code, uint8_t *skip)
{
    asm_aim_far(code, skip, code_here(code));
}

void asm_operand(struct code *code, unsigned reg, enum gpr base, int32_t displacement,
                 bool may_be_short)
{
    enum { SHORT_MODE = 0x40, LONG_MODE = 0x80 };
    bool is_short = may_be_short && displacement == (int8_t)displacement;
    ASM(code, (is_short ? SHORT_MODE : LONG_MODE) | (reg & 7) << 3 | (base & 7));
    if ((base & 7) == MODRM_RM_SIB)
        ASM(code, GPR_RSP << 3 | MODRM_RM_SIB);
    asm_bytes(code, &displacement, is_short ? 1 : sizeof displacement);
}
