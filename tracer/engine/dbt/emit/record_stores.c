#include "record_stores.h"
#include "emit.h"

enum { VEX3 = 0xc4, EVEX = 0x62, MAP_0F = 1 };
enum { NEEDS_SIB = 4, NO_INDEX = GPR_RSP, NO_BASE = GPR_RBP, DISP32 = 0x80 };

static int32_t distance(struct record_place place)
{
    return (int32_t)place.word * (int32_t)sizeof(stream_word);
}

/* mov gs:[base + distance], imm32; `rex` decides its width. */
static void store_immediate(struct code *code, uint8_t rex, enum gpr base, int32_t distance,
                            uint32_t value)
{
    ASM(code, PREFIX_GS, rex | base >> 3, 0xc7);
    asm_operand(code, 0, base, distance, true);
    asm_u32(code, value);
}

void record_prefetch(struct code *code, struct record_place place)
{
    ASM(code, PREFIX_GS, PREFIX_REX | place.base >> 3, 0x0f, 0x0d); /* prefetchw */
    asm_operand(code, 1, place.base, distance(place), true);
}

void record_increment(struct code *code, struct record_place place)
{
    ASM(code, PREFIX_GS, PREFIX_REX_W | place.base >> 3, 0xff); /* inc */
    asm_operand(code, 0, place.base, distance(place), true);
}

void record_store_constant(struct code *code, struct record_place place, uint64_t value)
{
    bool fits = fits_32_bits(value);
    store_immediate(code, fits ? PREFIX_REX_W : PREFIX_REX, place.base, distance(place),
                    (uint32_t)value);
    if (!fits)
        store_immediate(code, PREFIX_REX, place.base, distance(place) + REL32_SIZE,
                        (uint32_t)(value >> 32));
}

static void put_move(struct code *code, uint8_t opcode, enum gpr gpr, struct record_place place)
{
    ASM(code, PREFIX_GS, PREFIX_REX_W | (gpr >> 3) << 2 | place.base >> 3, opcode);
    asm_operand(code, gpr, place.base, distance(place), true);
}

void record_store_gpr(struct code *code, struct record_place place, enum gpr source)
{
    put_move(code, OPCODE_STORE, source, place);
}

void record_load_gpr(struct code *code, enum gpr target, struct record_place place)
{
    put_move(code, OPCODE_LOAD, target, place);
}

/* The inverted R, X and B bits of VEX and EVEX, and the opcode map. */
static uint8_t extensions(unsigned reg, enum gpr base)
{
    return (uint8_t)((~((reg >> 3 & 1) << 2 | base >> 3) & 7) << 5 | MAP_0F);
}

/* Each is an instruction that any processor has which can run the one that is being recorded. */
static void store_lanes(struct code *code, struct record_place place, struct lane_register lanes)
{
    size_t words = lane_register_words(lanes);
    uint8_t rxb = extensions(lanes.number, place.base);
    ASM(code, PREFIX_GS);
    if (lanes.file == FILE_MASK) /* kmovq, or kmovw */
        ASM(code, VEX3, rxb, lanes.bytes > 2 ? 0xf8 : 0x78, 0x91);
    else if (words == 8) /* vmovups with a zmm */
        ASM(code, EVEX, rxb | (lanes.number < 16) << 4, 0x7c, 0x48, 0x11);
    else if (__builtin_cpu_supports("avx")) /* vmovups with a ymm or xmm */
        ASM(code, VEX3, rxb, words == 4 ? 0x7c : 0x78, 0x11);
    else /* movups */
        ASM(code, PREFIX_REX | (lanes.number >> 3) << 2 | place.base >> 3, 0x0f, 0x11);
    asm_operand(code, lanes.number, place.base, distance(place), words < 8);
}

/* lea target, [base + index * scale + displacement], in 32 bits if the formula is narrow. */
static void load_address(struct code *code, enum gpr target, const struct address_formula *formula)
{
    unsigned base = formula->base == GPR_NONE ? NO_BASE : formula->base;
    unsigned index = formula->index == GPR_NONE ? NO_INDEX : formula->index;
    unsigned scale_bits = formula->scale ? (unsigned)__builtin_ctz(formula->scale) : 0;
    bool has_displacement = formula->displacement || (base & 7) == NO_BASE;
    unsigned mode = has_displacement && formula->base != GPR_NONE ? DISP32 : 0;
    ASM(code,
        (formula->narrow ? PREFIX_REX : PREFIX_REX_W) | (target >> 3) << 2 | (index >> 3) << 1 |
            base >> 3,
        0x8d, mode | (target & 7) << 3 | NEEDS_SIB,
        scale_bits << 6 | (index & 7) << 3 | (base & 7));
    if (has_displacement)
        asm_u32(code, (uint32_t)formula->displacement);
}

bool capture_needs_scratch(const struct capture *capture)
{
    const struct address_formula *formula = &capture->formula;
    return capture->kind == CAPTURE_REGISTERS && !capture->lanes.file &&
           (formula->index != GPR_NONE || formula->narrow || formula->segment != SEGMENT_NONE);
}

/* The segment can only be fs, and then the formula is not narrow. */
static void evaluate(struct code *code, enum gpr target, struct address_formula formula)
{
    if (formula.segment != SEGMENT_NONE) {
        asm_load(code, target, CONTEXT(fs_base));
        if (formula.base != GPR_NONE)
            asm_add(code, target, formula.base, target, 0);
        if (formula.index == GPR_NONE)
            return;
        formula.base = target;
    }
    load_address(code, target, &formula);
}

static void store_memory(struct emitter *emitter, struct record_place place,
                         const struct capture *capture)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    if (capture->formula.segment == SEGMENT_FS) {
        ASM(code, MOV_RCX_FROM_FS);
        asm_u32(code, (uint32_t)capture->formula.displacement);
    } else {
        ASM(code, MOV_RCX_FROM_RSP, (uint8_t)capture->formula.displacement);
    }
    for (size_t i = 0; i < capture->member_count; i++)
        ASM(code, MOV_RCX_FROM_RCX, capture->members[i]);
    record_store_gpr(code, place, GPR_RCX);
    emit_restore(emitter, GPR_RCX);
}

/* edx:eax = has_siblings ? rdtsc : 0. A shared counter would need an atomic addition, which changes
 * the flags. The lfence keeps the reading after the load that has taken the fiber. */
static void store_time(struct emitter *emitter, struct record_place place)
{
    struct code *code = &emitter->code;
    const uint16_t gprs = 1 << GPR_RAX | 1 << GPR_RCX | 1 << GPR_RDX;
    emit_spill_only(emitter, emitter->state.spilled | gprs);
    asm_set(code, GPR_RAX, 0);
    asm_set(code, GPR_RDX, 0);
    asm_load_32(code, GPR_RCX, CONTEXT(has_siblings));
    uint8_t *alone = asm_skip_if_rcx_zero(code);
    ASM(code, LFENCE, RDTSC);
    asm_land(code, alone);
    record_store_gpr(code, place, GPR_RAX);
    record_store_gpr(code, (struct record_place){place.base, place.word + 1}, GPR_RDX);
    emit_restore_all(emitter, gprs);
}

void record_store_capture(struct emitter *emitter, struct record_place place,
                          const struct capture *capture, enum gpr scratch)
{
    struct code *code = &emitter->code;
    if (capture->kind == CAPTURE_TIME) {
        store_time(emitter, place);
    } else if (capture->kind == CAPTURE_MEMORY) {
        store_memory(emitter, place, capture);
    } else if (capture->lanes.file) {
        store_lanes(code, place, capture->lanes);
    } else if (capture_needs_scratch(capture)) {
        evaluate(code, scratch, capture->formula);
        record_store_gpr(code, place, scratch);
    } else {
        record_store_gpr(code, place, capture->formula.base);
    }
}
