/* Lists an instruction's memory accesses. They add up to the sizes of traits.c. */
#include "instruction.h"

#include "tracer/encodings.h"

#include <string.h>

/* The deepest `enter` makes 62. */
enum { MOST_ACCESSES = 64 };

struct listing {
    const struct instruction *instruction;
    struct memory_access accesses[MOST_ACCESSES];
    uint8_t count;
};

static struct memory_access implied_access(enum gpr base, int64_t offset, uint16_t size,
                                           bool writes)
{
    return (struct memory_access){
        .formula = {.base = base, .index = GPR_NONE, .displacement = offset},
        .size = size,
        .writes = writes};
}

static bool is_stack_slot(const ZydisDecodedOperand *operand)
{
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           operand->mem.segment == ZYDIS_REGISTER_SS &&
           (enclosing_gpr(operand->mem.base) == GPR_RSP ||
            enclosing_gpr(operand->mem.base) == GPR_RBP);
}

static enum segment segment_of(ZydisRegister segment)
{
    if (segment == ZYDIS_REGISTER_FS)
        return SEGMENT_FS;
    return segment == ZYDIS_REGISTER_GS ? SEGMENT_GS : SEGMENT_NONE;
}

static struct memory_access operand_access(const struct instruction *instruction,
                                           const ZydisDecodedOperand *operand, bool writes)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    enum gpr base = enclosing_gpr(operand->mem.base);
    uint16_t size = operand->size / 8;
    if (is_stack_slot(operand))
        return implied_access(base, writes ? -size : 0, size, writes);

    struct memory_access access = implied_access(base, 0, size, writes);
    access.formula.segment = segment_of(operand->mem.segment);
    access.formula.narrow = info->address_width == 32;
    if (info->mnemonic != ZYDIS_MNEMONIC_XLAT) {
        access.formula.index = enclosing_gpr(operand->mem.index);
        access.formula.scale = access.formula.index == GPR_NONE ? 0 : operand->mem.scale;
    }
    access.rip_relative =
        operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
    /* The example's displacement is 1, which EVEX scales. */
    if (operand->mem.disp.has_displacement)
        access.displacement_factor = (uint8_t)operand->mem.disp.value;
    /* `pop` works out its destination with rsp already raised. */
    if (info->mnemonic == ZYDIS_MNEMONIC_POP && base == GPR_RSP)
        access.formula.displacement = size;
    return access;
}

static void list_operands(struct listing *listing, bool writes)
{
    const struct instruction *instruction = listing->instruction;
    ZydisOperandActions actions =
        writes ? ZYDIS_OPERAND_ACTION_MASK_WRITE : ZYDIS_OPERAND_ACTION_MASK_READ;
    for (size_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand_accesses_memory(instruction, operand) && (operand->actions & actions) &&
            operand->size)
            listing->accesses[listing->count++] = operand_access(instruction, operand, writes);
    }
}

/* Pushes rbp, copies the outer frames' pointers, and pushes its own. */
static void list_enter(struct listing *listing)
{
    const ZydisDecodedInstruction *info = &listing->instruction->info;
    int64_t level = (int64_t)(info->raw.imm[1].value.u % 32);
    uint16_t slot = info->operand_width / 8;
    for (int64_t i = 0; i <= level; i++) {
        if (i > 0 && i < level)
            listing->accesses[listing->count++] = implied_access(GPR_RBP, -i * slot, slot, false);
        listing->accesses[listing->count++] = implied_access(GPR_RSP, -(i + 1) * slot, slot, true);
    }
}

static void list_accesses(struct listing *listing, const struct instruction_form *form)
{
    const ZydisDecodedInstruction *info = &listing->instruction->info;
    if (info->mnemonic == ZYDIS_MNEMONIC_ENTER) {
        list_enter(listing);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_CLZERO) {
        listing->accesses[listing->count] =
            implied_access(GPR_RAX, 0, (uint16_t)form->traits.bytes_written, true);
        listing->accesses[listing->count++].formula.narrow = form->address_32;
    } else {
        list_operands(listing, false);
        list_operands(listing, true);
    }
}

static void describe_writes(const struct instruction *instruction, struct memory_use *use)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool pushes = info->mnemonic == ZYDIS_MNEMONIC_PUSH;
    bool pops = info->mnemonic == ZYDIS_MNEMONIC_POP;
    use->moves_segment =
        info->mnemonic == ZYDIS_MNEMONIC_WRFSBASE || info->mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
    for (size_t i = 0; i < info->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool moves_stack = (pushes || pops) && i > 0;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && moves_stack)
            use->stack_change = (int8_t)(operand->size / 8 * (pushes ? -1 : 1));
        /* Zydis does not list the pointers of every string instruction as written. */
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && instruction_is_string(instruction))
            use->gprs_written |= gpr_bit(operand->mem.base);
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || moves_stack ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        use->gprs_written |= gpr_bit(operand->reg.value);
        use->moves_segment |= segment_of(operand->reg.value) != SEGMENT_NONE;
    }
}

static void describe_pattern(const struct instruction *instruction,
                             const struct instruction_form *form, struct memory_use *use)
{
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        if (instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
            use->pattern = PATTERN_BIT_STRING;
            use->selector = enclosing_gpr(instruction->operands[1].reg.value);
        }
        break;
    case ZYDIS_MNEMONIC_XLAT:
        use->pattern = PATTERN_TABLE;
        use->selector = GPR_RAX;
        break;
    case ZYDIS_MNEMONIC_CLZERO:
        use->pattern = PATTERN_LINE;
        break;
    default:
        if (form->repeats)
            use->pattern = PATTERN_REPEATED;
        else
            describe_lanes(instruction, use);
    }
}

struct memory_use *memory_use_new(const struct instruction_form *form, const uint8_t *example)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    memcpy(bytes, example, form->length);
    if (form->displacement_size) {
        memset(bytes + form->displacement_offset, 0, form->displacement_size);
        bytes[form->displacement_offset] = 1;
    }
    struct instruction instruction;
    instruction_parse(bytes, form->length, &instruction);
    struct listing listing = {.instruction = &instruction};
    list_accesses(&listing, form);

    size_t size = listing.count * sizeof *listing.accesses;
    struct memory_use *use = g_malloc0(sizeof *use + size);
    use->selector = GPR_NONE;
    use->access_count = listing.count;
    memcpy(use->accesses, listing.accesses, size);
    describe_writes(&instruction, use);
    if (use->access_count)
        describe_pattern(&instruction, form, use);
    return use;
}

struct address_formula access_formula(const struct memory_access *access,
                                      const struct instruction_form *form, const uint8_t *bytes,
                                      program_address address)
{
    struct address_formula formula = access->formula;
    formula.displacement += instruction_displacement(form, bytes) * access->displacement_factor;
    if (access->rip_relative)
        formula.displacement = (int64_t)(address + form->length + (uint64_t)formula.displacement);
    return formula;
}

int32_t branch_stack_rise(const struct instruction_form *form, const uint8_t *bytes)
{
    const int32_t word = sizeof(program_address);
    if (form->flow == FLOW_RETURN)
        return word + (uint16_t)instruction_immediate(form, bytes);
    return is_call(form->flow) ? -word : 0;
}

bool add_stack_rise(const struct instruction_form *form, const uint8_t *bytes, int64_t *rise)
{
    enum { WITH_IMM32 = 0x81, WITH_IMM8 = 0x83, ADD_RSP = 0xc4, SUB_RSP = 0xec };
    if (!(form->gprs_used >> GPR_RSP & 1))
        return true;
    if (is_call(form->flow) || form->flow == FLOW_RETURN) {
        *rise += branch_stack_rise(form, bytes);
    } else if (bytes[0] == PREFIX_REX_W && (bytes[1] == WITH_IMM32 || bytes[1] == WITH_IMM8) &&
               (bytes[2] == ADD_RSP || bytes[2] == SUB_RSP)) {
        *rise += (bytes[2] == ADD_RSP ? 1 : -1) * instruction_immediate(form, bytes);
    } else {
        *rise += form_memory_use(form)->stack_change;
        return !(form_memory_use(form)->gprs_written >> GPR_RSP & 1);
    }
    return true;
}
