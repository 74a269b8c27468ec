/* A system call runs in place, unless it may matter to the tracer. It overwrites rcx and r11, so
 * the checks before it have both. */
#include "core/syscalls.h"
#include "emit.h"

#include <sys/mman.h>

enum { MOST_ASKING_BRANCHES = 5 };

/* The jumps that lead to the tracer. */
struct asking {
    uint8_t *skips[MOST_ASKING_BRANCHES];
    size_t count;
};

static void put_protection_check(struct code *code, struct asking *asking)
{
    asm_add_constant(code, GPR_RCX, GPR_RDX, 0);
    for (unsigned bit = PROT_EXEC; bit < 1U << CHAR_BIT; bit *= 2)
        asm_add(code, GPR_RCX, GPR_RCX, GPR_RCX, 0);
    ASM(code, MOVZX_ECX_CH);
    NEXT_IN(asking->skips, asking->count) = asm_skip_far_unless_rcx_zero(code);
}

/* Leaves in rcx the sum of rdi and a member of the gap that r11 chooses. */
static void put_start_plus(struct code *code, int32_t member)
{
    ASM(code, MOV_RCX_FROM_GS_R11);
    asm_u32(code, (uint32_t)member);
    asm_add(code, GPR_RCX, GPR_RCX, GPR_RDI, 0);
}

/* Returns the jump that it takes if the rsi bytes from rdi lie in one of the thread's gaps. */
static uint8_t *put_gap_search(struct code *code, struct asking *asking)
{
    asm_add_constant(code, GPR_RCX, GPR_RSI, 0);
    asm_keep_sign_of_rcx(code);
    NEXT_IN(asking->skips, asking->count) = asm_skip_far_unless_rcx_zero(code);
    asm_load_32(code, GPR_R11, CONTEXT(gap_bytes));

    uint64_t next_gap = code_here(code);
    ASM(code, MOV_ECX_R11D);
    NEXT_IN(asking->skips, asking->count) = asm_skip_far_if_rcx_zero(code);
    asm_add_constant(code, GPR_R11, GPR_R11, -(int32_t)sizeof(struct gap));
    put_start_plus(code, CONTEXT(gaps[0].negated_start));
    asm_keep_sign_of_rcx(code);
    asm_aim_far(code, asm_skip_far_unless_rcx_zero(code), next_gap);
    put_start_plus(code, CONTEXT(gaps[0].inverted_end));
    asm_add(code, GPR_RCX, GPR_RCX, GPR_RSI, 0);
    asm_not(code, GPR_RCX);
    asm_keep_sign_of_rcx(code);
    asm_aim_far(code, asm_skip_far_unless_rcx_zero(code), next_gap);
    return asm_skip_far(code);
}

static void emit_watch(struct emitter *emitter)
{
    struct code *code = &emitter->code;
    struct asking asking = {0};
    asm_load_32(code, GPR_RCX, COMMON(watches_all_syscalls));
    NEXT_IN(asking.skips, asking.count) = asm_skip_far_unless_rcx_zero(code);
    ASM(code, MOVZX_ECX_AX);
    ASM(code, MOVZX_ECX_FROM_GS_RCX);
    asm_u32(code, (uint32_t)COMMON(watched_syscalls));
    uint8_t *never = asm_skip_far_if_rcx_zero(code);
    asm_add_constant(code, GPR_RCX, GPR_RCX, -WATCH_ADDRESSES);
    uint8_t *by_addresses = asm_skip_if_rcx_zero(code);
    asm_add_constant(code, GPR_RCX, GPR_RCX, WATCH_ADDRESSES - WATCH_ADDRESSES_OR_EXEC);
    NEXT_IN(asking.skips, asking.count) = asm_skip_far_unless_rcx_zero(code);
    put_protection_check(code, &asking);
    asm_land(code, by_addresses);
    uint8_t *in_gap = put_gap_search(code, &asking);

    for (size_t i = 0; i < asking.count; i++)
        asm_land_far(code, asking.skips[i]);
    emit_exit(emitter, EXIT_SYSCALL, 0);
    asm_land_far(code, never);
    asm_land_far(code, in_gap);
}

void emit_syscall(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    emit_spill(emitter, GPR_R11);
    emit_watch(emitter);
    asm_store_constant_32(code, CONTEXT(call_dated), false);
    if (instruction->increment)
        emit_count(emitter, instruction->block, INCREMENT_IN_BRANCH);
    ASM(code, SYSCALL);
    emitter->state.spilled = 0;
    emitter->state.pending_fixup = RCX_FROM_SYSCALL;
    emit_position(emitter, instruction->at + instruction->form->length);
    asm_set(code, GPR_RCX, instruction_end(emitter->graph, instruction));
    emitter->state.pending_fixup = NO_FIXUP;
}
