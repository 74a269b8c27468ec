/* The code has the core in rdi, the record in rsi, the history in edx, the clock in rcx and the
 * target in r11. */
#include "plan_compiler.h"
#include "cache_core.h"

#include <sys/mman.h>

enum { CODE_BYTES = 32 << 20, CODE_ALIGNMENT = 16 };
/* For a probe, for a branch, and for the rest of a plan. */
enum { MOST_BYTES_PER_PART = 96 };

#define CORE(member) ((uint32_t)offsetof(struct core, member))

void plan_compiler_init(struct code *code)
{
    uint8_t *memory = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, CODE_BYTES, MADV_HUGEPAGE);
    *code = code_in(memory, CODE_BYTES, (uintptr_t)memory);
}

void plan_compiler_clear(struct code *code)
{
    if (code->start)
        munmap(code->start, CODE_BYTES);
}

static void put_sum(struct code *code, enum gpr target, enum gpr source, int32_t value)
{
    if (value || target != source)
        asm_add_constant(code, target, source, value);
}

/* These two leave the guess in rax, and the line that it should hold in r8. */

static void put_fixed_guess(struct code *code, const struct probe *probe, program_address address)
{
    size_t guess = guess_index(address);
    asm_set(code, GPR_R8, (address + probe->last_byte) >> USUAL_LINE_BITS);
    ASM(code, 0x48, 0x8b); /* mov rax, [rdi + guess] */
    asm_operand(code, GPR_RAX, GPR_RDI, (int32_t)(CORE(guesses) + guess * sizeof(void *)), true);
}

static void put_recorded_guess(struct code *code, const struct probe *probe)
{
    ASM(code, 0x48, 0x8b); /* mov rax, [rsi + word] */
    asm_operand(code, GPR_RAX, GPR_RSI, probe->word * (int32_t)sizeof(stream_word), true);
    if (fits_32_bits(probe->offset)) {
        put_sum(code, GPR_RAX, GPR_RAX, (int32_t)probe->offset);
    } else {
        asm_set(code, GPR_R8, probe->offset);
        asm_add(code, GPR_RAX, GPR_RAX, GPR_R8, 0);
    }
    put_sum(code, GPR_R8, GPR_RAX, probe->last_byte);
    ASM(code, 0xc1, 0xe8, USUAL_LINE_BITS);       /* shr eax */
    ASM(code, 0x49, 0xc1, 0xe8, USUAL_LINE_BITS); /* shr r8 */
    ASM(code, 0x25);                              /* and eax */
    asm_u32(code, GUESSES - 1);
    G_STATIC_ASSERT(CORE(guesses) == 0);
    ASM(code, 0x48, 0x8b, 0x04, 0xc7); /* mov rax, [rdi + rax * 8] */
}

enum { STAMP_BYTES = 7 };

/* Returns the end of the branch that a wrong probe takes. It goes on STAMP_BYTES further. */
static uint8_t *put_probe(struct code *code, const struct cache_plan *plan,
                          const struct probe *probe)
{
    G_STATIC_ASSERT(offsetof(struct cache_way, line) == 0);
    enum { NOT_EQUAL = 5 };
    if (probe->word == 0)
        put_fixed_guess(code, probe, stream_header(plan->block) + probe->offset);
    else
        put_recorded_guess(code, probe);
    ASM(code, 0x4c, 0x39, 0x00); /* cmp [rax], r8 */
    uint8_t *wrong = asm_skip_far_if(code, NOT_EQUAL);
    ASM(code, 0x48, 0xff, 0xc1);                                      /* inc rcx */
    ASM(code, 0x48, 0x89, 0x48, offsetof(struct cache_way, used_at)); /* mov [rax + used_at], rcx */
    return wrong;
}

/* Adds r8, which is 1 after a miss and else 0, to the misses of a branch. r9 holds the plan. */
static void put_count(struct code *code, const struct cache_plan *plan,
                      const struct planned_branch *branch)
{
    ASM(code, 0x44, 0x22); /* and r8b, [rdi + counts] */
    asm_operand(code, GPR_R8, GPR_RDI, (int32_t)CORE(counts), true);
    ASM(code, 0x4d, 0x01); /* add [r9 + misses], r8 */
    asm_operand(code, GPR_R8, GPR_R9, (int32_t)((uintptr_t)&branch->misses - (uintptr_t)plan),
                true);
}

/* As predictor_misses_direction. r10 holds the outcomes, or for the last branch those of its way.
 */
static void put_direction(struct code *code, const struct cache_plan *plan,
                          const struct planned_branch *branch)
{
    G_STATIC_ASSERT(sizeof(struct outcome) == 2 && offsetof(struct outcome, is_missed) == 1);
    G_STATIC_ASSERT(1 << PREDICTOR_HISTORY_BITS <= PREDICTOR_COUNTERS);
    ASM(code, 0x89, 0xd0, 0x35); /* mov eax, edx; xor eax */
    asm_u32(code, branch->key % PREDICTOR_COUNTERS);
    ASM(code, 0x44, 0x0f, 0xb6, 0x84, 0x07); /* movzx r8d, byte [rdi + rax + counters] */
    asm_u32(code, CORE(predictor.counters));
    /* movzx r8d, word [r10 + r8 * 2 + taken] */
    ASM(code, 0x47, 0x0f, 0xb7, 0x44, 0x42, branch->taken * sizeof predictor_outcomes[0]);
    ASM(code, 0x44, 0x88, 0x84, 0x07); /* mov [rdi + rax + counters], r8b */
    asm_u32(code, CORE(predictor.counters));
    ASM(code, 0x41, 0xc1, 0xe8, CHAR_BIT); /* shr r8d */
    put_count(code, plan, branch);
    if (branch == &plan->last_branch)
        ASM(code, 0x41, 0x8d, 0x14, 0x53); /* lea edx, [r11 + rdx * 2] */
    else
        ASM(code, 0x8d, 0x54, 0x12, branch->taken); /* lea edx, [rdx + rdx + taken] */
    ASM(code, 0x81, 0xe2);                          /* and edx */
    asm_u32(code, (1 << PREDICTOR_HISTORY_BITS) - 1);
}

static void put_last_direction(struct code *code, const struct cache_plan *plan)
{
    G_STATIC_ASSERT(sizeof predictor_outcomes[0] == 8);
    ASM(code, 0x4d, 0x3b); /* cmp r11, [r9 + end] */
    asm_operand(code, GPR_R11, GPR_R9, offsetof(struct cache_plan, end), true);
    ASM(code, 0x0f, 0x95, 0xc0);       /* setne al */
    ASM(code, 0x44, 0x0f, 0xb6, 0xd8); /* movzx r11d, al */
    ASM(code, 0x4f, 0x8d, 0x14, 0xda); /* lea r10, [r10 + r11 * 8] */
    put_direction(code, plan, &plan->last_branch);
}

static struct core_state decide_target(struct core *core, struct planned_branch *branch,
                                       struct core_state state, program_address target)
{
    core_predict_target(core, branch, target);
    return state;
}

static void put_branches_and_return(struct code *code, struct cache_plan *plan)
{
    if (plan->branch_count || plan->prediction == PREDICT_DIRECTION) {
        asm_set(code, GPR_R9, (uintptr_t)plan);
        asm_set(code, GPR_R10, (uintptr_t)predictor_outcomes);
    }
    for (size_t i = 0; i < plan->branch_count; i++)
        put_direction(code, plan, &plan_branches(plan)[i]);
    if (plan->prediction == PREDICT_DIRECTION)
        put_last_direction(code, plan);
    if (plan->prediction == PREDICT_TARGET) {
        ASM(code, 0x4d, 0x89, 0xd8); /* mov r8, r11 */
        asm_set(code, GPR_RSI, (uintptr_t)&plan->last_branch);
        asm_jump_anywhere(code, (uintptr_t)decide_target);
    } else {
        ASM(code, 0x89, 0xd0, 0x48, 0x89, 0xca, RET); /* mov eax, edx; mov rdx, rcx */
    }
}

/* A routine for core_make_touches, with the probe's distance from the plan in eax. Its own call and
 * four pushes align the stack. */
static void put_touching(struct code *code, struct cache_plan *plan)
{
    ASM(code, 0x57, 0x56, 0x52, 0x41, 0x53); /* push rdi, rsi, rdx, r11 */
    asm_set(code, GPR_R8, (uintptr_t)plan);
    asm_add(code, GPR_RDX, GPR_R8, GPR_RAX, 0);
    asm_set(code, GPR_RAX, (uintptr_t)core_make_touches);
    ASM(code, 0xff, 0xd0);                   /* call rax */
    ASM(code, 0x48, 0x89, 0xc1);             /* mov rcx, rax */
    ASM(code, 0x41, 0x5b, 0x5a, 0x5e, 0x5f); /* pop r11, rdx, rsi, rdi */
    ASM(code, RET);
}

plan_code *plan_compile(struct code *code, struct cache_plan *plan)
{
    if ((size_t)(code->end - code->next) <
        (plan->probe_count + plan->branch_count + 2U) * MOST_BYTES_PER_PART)
        return NULL;
    uint64_t touching = code_here(code);
    put_touching(code, plan);
    code->next += -code_here(code) % CODE_ALIGNMENT;
    uint8_t *start = code->next;
    const size_t probes = plan->probe_count;
    uint8_t **wrong = g_new(uint8_t *, probes);
    ASM(code, 0x4d, 0x89, 0xc3); /* mov r11, r8 */
    for (size_t i = 0; i < probes; i++)
        wrong[i] = put_probe(code, plan, &plan->probes[i]);
    put_branches_and_return(code, plan);
    for (size_t i = 0; i < probes; i++) {
        asm_land_far(code, wrong[i]);
        asm_set(code, GPR_RAX, offsetof(struct cache_plan, probes) + i * sizeof(struct probe));
        asm_aim_far(code, asm_call_far(code), touching);
        asm_jump(code, (uintptr_t)wrong[i] + STAMP_BYTES);
    }
    g_free(wrong);
    return (plan_code *)(uintptr_t)start;
}
