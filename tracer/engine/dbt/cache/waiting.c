#include "waiting.h"

#include <linux/futex.h>
#include <sys/syscall.h>

/* What the routine changes, and all of a system call's arguments. */
static const enum gpr saved[] = {GPR_RAX, GPR_RCX, GPR_RDX, GPR_RSI, GPR_RDI,
                                 GPR_R8,  GPR_R9,  GPR_R10, GPR_R11};

static void emit_futex(struct code *code, int32_t address, int operation)
{
    asm_load(code, GPR_RDI, address);
    asm_set(code, GPR_RSI, (uint64_t)operation);
    asm_set(code, GPR_RDX, 1);
    asm_set(code, GPR_R10, 0);
    asm_set(code, GPR_RAX, SYS_futex);
    ASM(code, SYSCALL);
}

/* xchg is a barrier, so either we see the other side asleep or it sees our word. */
static void emit_increment(struct code *code, int32_t word)
{
    asm_set(code, GPR_RCX, 1);
    asm_exchange_32(code, word, GPR_RCX);
}

static void emit_ring(struct code *code)
{
    asm_store_constant_32(code, CONTEXT(waiting), 1);
    asm_load_32(code, GPR_RCX, CONTEXT(asker));
    ASM(code, MOV_BYTE_TO_GS_RCX);
    asm_u32(code, (uint32_t)COMMON(askers));
    ASM(code, true);
    emit_increment(code, COMMON(bell));
    asm_load_32(code, GPR_RCX, COMMON(tracer_asleep));
    uint8_t *awake = asm_skip_if_rcx_zero(code);
    asm_store_constant_32(code, COMMON(alarm), 1);
    emit_futex(code, COMMON(futex_to_wake), FUTEX_WAKE);
    asm_land(code, awake);
}

static void emit_wait(struct code *code)
{
    const uint8_t *afresh = code->next;
    asm_load_32(code, GPR_RDX, COMMON(spins));
    const uint8_t *again = code->next;
    asm_load_32(code, GPR_RCX, CONTEXT(waiting));
    uint8_t *answered = asm_skip_if_rcx_zero(code);
    ASM(code, PAUSE);
    asm_add_constant(code, GPR_RCX, GPR_RDX, 0);
    asm_add_constant(code, GPR_RDX, GPR_RDX, -1);
    asm_jump_back_unless_rcx_one(code, again);
    emit_increment(code, CONTEXT(asleep));
    emit_futex(code, CONTEXT(waiting_address), FUTEX_WAIT);
    asm_store_constant_32(code, CONTEXT(asleep), 0);
    asm_jump_back(code, afresh);
    asm_land(code, answered);
}

struct waiting_routine waiting_emit(struct code *code)
{
    struct waiting_routine routine = {.start = code_here(code)};
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++)
        asm_store(code, CONTEXT_AT(registers, saved[i]), saved[i]);
    routine.saved = code_here(code);
    emit_ring(code);
    emit_wait(code);
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++)
        asm_load(code, saved[i], CONTEXT_AT(registers, saved[i]));
    asm_jump_through(code, CONTEXT(answer));
    routine.end = code_here(code);
    return routine;
}

void waiting_leave(const struct waiting_routine *routine, const struct shared_context *shared,
                   struct user_regs_struct *registers)
{
    for (size_t i = 0; registers->rip >= routine->saved && i < G_N_ELEMENTS(saved); i++)
        *register_by_number(registers, saved[i]) = shared->registers[saved[i]];
    registers->orig_rax = UINT64_MAX;
}
