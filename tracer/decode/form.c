/* Works out what the engines need to know to step or copy an instruction. */
#include "instruction.h"

#include <string.h>

enum { VECTOR_BREAKPOINT = 3, VECTOR_SYSCALL = 0x80 };

static enum flow branch_flow(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    /* AMD cuts rip to 16 bits here and Intel does not; REX.W overrides the prefix on both. */
    bool narrow = instruction_has_prefix(instruction, PREFIX_OPERAND_SIZE) && !info->raw.rex.W;
    if (narrow || info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_FAR;
    bool direct = info->raw.imm[0].is_relative;
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
        return FLOW_LOOP;
    default:
        return info->meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_CONDITIONAL : FLOW_FAR;
    }
}

static enum flow other_flow(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSCALL;
    case ZYDIS_MNEMONIC_SYSENTER:
        return FLOW_LEGACY_SYSCALL;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_INT:
        if (info->raw.imm[0].value.u == VECTOR_SYSCALL)
            return FLOW_LEGACY_SYSCALL;
        return info->raw.imm[0].value.u == VECTOR_BREAKPOINT ? FLOW_TRAP : FLOW_NEXT;
    case ZYDIS_MNEMONIC_XBEGIN:
        return info->raw.imm[0].size == 32 ? FLOW_TRANSACTION : FLOW_FAR;
    case ZYDIS_MNEMONIC_UIRET:
        return FLOW_FAR;
    default:
        return FLOW_NEXT;
    }
}

static enum encoding encoding_of(const ZydisDecodedInstruction *info)
{
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return info->raw.vex.size == 2 ? ENCODING_VEX2 : ENCODING_VEX3;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return ENCODING_XOP;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return ENCODING_EVEX;
    default:
        return ENCODING_LEGACY;
    }
}

static void describe_layout(const struct instruction *instruction, struct instruction_form *form)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    const ZydisDecodedInstructionRaw *raw = &info->raw;
    form->length = info->length;
    form->encoding = encoding_of(info);
    form->prefix_count = raw->prefix_count;
    if (raw->prefix_count > 0 && raw->prefixes[raw->prefix_count - 1].value >> 4 == 4)
        form->rex = raw->prefixes[raw->prefix_count - 1].value;
    form->has_modrm = info->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    form->modrm_offset = raw->modrm.offset;
    form->displacement_offset = raw->disp.offset;
    form->displacement_size = raw->disp.size / 8;
    form->immediate_offset = raw->imm[0].offset;
    form->immediate_size = raw->imm[0].size / 8;
    form->rip_relative =
        form->has_modrm && raw->modrm.mod == 0 && raw->modrm.rm == 5 && raw->disp.size == 32;
    form->address_32 = instruction_has_prefix(instruction, PREFIX_ADDRESS_SIZE);
}

static void describe_register(const ZydisDecodedInstruction *info,
                              const ZydisDecodedOperand *operand, struct instruction_form *form)
{
    ZydisRegister reg = operand->reg.value;
    form->gprs_used |= gpr_bit(reg);
    form->uses_gs |= reg == ZYDIS_REGISTER_GS;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    form->hides_trap |= reg == ZYDIS_REGISTER_SS && info->mnemonic == ZYDIS_MNEMONIC_MOV;
    form->may_raise_rsp |= enclosing_gpr(reg) == GPR_RSP &&
                           info->meta.category != ZYDIS_CATEGORY_PUSH &&
                           info->meta.category != ZYDIS_CATEGORY_CALL;
}

static void describe_operands(const struct instruction *instruction, struct instruction_form *form)
{
    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            describe_register(&instruction->info, operand, form);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        form->gprs_used |= gpr_bit(operand->mem.base) | gpr_bit(operand->mem.index);
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
            instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        form->uses_fs |= operand->mem.segment == ZYDIS_REGISTER_FS;
        form->uses_gs |= operand->mem.segment == ZYDIS_REGISTER_GS;
        form->restartable |= operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    }
}

static uint16_t gprs_read_by(const ZydisDecodedOperand *source)
{
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return gpr_bit(source->mem.base) | gpr_bit(source->mem.index);
    return source->type == ZYDIS_OPERAND_TYPE_REGISTER ? gpr_bit(source->reg.value) : 0;
}

/* A list and not Zydis's actions, by which bsf overwrites a target that it may leave alone. */
static uint16_t gprs_overwritten(const struct instruction *instruction)
{
    const ZydisDecodedOperand *target = &instruction->operands[0], *source = target + 1;
    if (instruction->info.operand_count_visible != 2 ||
        target->type != ZYDIS_OPERAND_TYPE_REGISTER || target->size < 32)
        return 0;
    uint16_t written = gpr_bit(target->reg.value);
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVZX:
        return written & ~gprs_read_by(source);
    case ZYDIS_MNEMONIC_XOR:
        return source->type == ZYDIS_OPERAND_TYPE_REGISTER ? written & gprs_read_by(source) : 0;
    default:
        return 0;
    }
}

static bool is_frame_register(ZydisRegister reg)
{
    return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_RBP;
}

static bool is_rsp(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_RSP;
}

static bool loads_rsp(const struct instruction *instruction)
{
    const ZydisDecodedOperand *target = &instruction->operands[0], *source = target + 1;
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return is_rsp(target) && !(source->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                   is_frame_register(source->reg.value));
    case ZYDIS_MNEMONIC_LEA:
        return is_rsp(target) && !is_frame_register(source->mem.base);
    case ZYDIS_MNEMONIC_XCHG:
        return is_rsp(target) || is_rsp(source);
    case ZYDIS_MNEMONIC_POP:
        return is_rsp(target);
    default:
        return false;
    }
}

/* A list and not Zydis's flag masks, which also count what a shift by zero leaves alone and what
 * one vendor keeps where the other clears it. */
static bool overwrites_flags(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_PTEST:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VPTEST:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_XADD:
    case ZYDIS_MNEMONIC_XOR:
        return true;
    default:
        return false;
    }
}

static bool reads_flags(const ZydisDecodedInstruction *info)
{
    return info->cpu_flags->tested & (ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF |
                                      ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF);
}

static bool may_fault(const struct instruction *instruction, const struct instruction_form *form)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    if (form->traits.loads || form->traits.stores)
        return true;
    for (size_t i = 0; i < info->operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            enclosing_gpr(instruction->operands[i].reg.value) == GPR_NONE)
            return true;
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return false;
    default:
        return info->mnemonic != ZYDIS_MNEMONIC_LEA && info->mnemonic != ZYDIS_MNEMONIC_IMUL &&
               !form->is_filler;
    }
}

static enum query query_of(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
        return QUERY_CPUID;
    case ZYDIS_MNEMONIC_XGETBV:
        return QUERY_XGETBV;
    case ZYDIS_MNEMONIC_RDTSC:
        return QUERY_RDTSC;
    case ZYDIS_MNEMONIC_RDTSCP:
        return QUERY_RDTSCP;
    case ZYDIS_MNEMONIC_RDPID:
        return QUERY_RDPID;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return QUERY_RANDOM;
    case ZYDIS_MNEMONIC_PAUSE:
        return QUERY_PAUSE;
    default:
        return info->meta.category == ZYDIS_CATEGORY_XSAVE ||
                       info->meta.category == ZYDIS_CATEGORY_XSAVEOPT
                   ? QUERY_STATE
                   : QUERY_NONE;
    }
}

void instruction_describe(const struct instruction *instruction, struct instruction_form *form)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    ZydisMnemonic mnemonic = info->mnemonic;
    *form = (struct instruction_form){
        .traits = instruction_traits(instruction),
        .uses_gs = mnemonic == ZYDIS_MNEMONIC_RDGSBASE || mnemonic == ZYDIS_MNEMONIC_WRGSBASE,
        .repeats = instruction_is_string(instruction) &&
                   (instruction_has_prefix(instruction, PREFIX_REP) ||
                    instruction_has_prefix(instruction, PREFIX_REPNE)),
        .pushes_flags = mnemonic == ZYDIS_MNEMONIC_PUSHF || mnemonic == ZYDIS_MNEMONIC_PUSHFQ,
        .pops_flags = mnemonic == ZYDIS_MNEMONIC_POPF || mnemonic == ZYDIS_MNEMONIC_POPFQ,
        .masked = instruction_is_masked(instruction),
        .mask_register = mask_register_number(info),
        .query = query_of(info),
        .loads_rsp = loads_rsp(instruction),
        .overwrites_flags = overwrites_flags(mnemonic),
        .reads_flags = reads_flags(info),
        .is_filler = mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_ENDBR64,
    };
    form->flow = form->traits.branches ? branch_flow(instruction) : other_flow(info);
    if (form->flow == FLOW_CONDITIONAL)
        form->condition = info->opcode & 0xf;
    describe_layout(instruction, form);
    describe_operands(instruction, form);
    form->gprs_used |= form->repeats << GPR_RCX;
    form->gprs_overwritten = gprs_overwritten(instruction);
    form->may_fault = may_fault(instruction, form);
    form->is_plain = form->flow == FLOW_NEXT && !form->repeats && !form->uses_gs &&
                     !form->address_32 && form->query == QUERY_NONE && !form->pops_flags &&
                     !form->loads_rsp;
}

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    if (size == sizeof(int32_t)) {
        int32_t value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    uint64_t value = (uint64_t)(int8_t)bytes[--size];
    while (size > 0)
        value = value << 8 | bytes[--size];
    return (int64_t)value;
}

int64_t instruction_displacement(const struct instruction_form *form, const uint8_t *bytes)
{
    return read_signed(bytes + form->displacement_offset, form->displacement_size);
}

int64_t instruction_immediate(const struct instruction_form *form, const uint8_t *bytes)
{
    return read_signed(bytes + form->immediate_offset, form->immediate_size);
}

uint64_t branch_target(const struct instruction_form *form, const uint8_t *bytes, uint64_t address)
{
    bool direct = form->flow == FLOW_JUMP || form->flow == FLOW_CONDITIONAL ||
                  form->flow == FLOW_LOOP || form->flow == FLOW_CALL ||
                  form->flow == FLOW_TRANSACTION;
    return direct ? address + form->length + (uint64_t)instruction_immediate(form, bytes) : 0;
}
