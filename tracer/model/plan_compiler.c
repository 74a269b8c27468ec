/* The code has the core in rbx and the batch's end in r13. The core's record, clock and history
 * are in r14, r12 and ebp, except while a routine calls C. */
#include "plan_compiler.h"

#include "tracer/assembler.h"

#include <sys/mman.h>

/* Of each of the two areas. */
enum { CODE_BYTES = 16 << 20, MOST_BYTES_PER_PART = 96 };
enum { MOST_LINKS = 8 };
enum { NOT_BELOW = 3, NOT_EQUAL = 5 };

#define CORE(member) ((int32_t)offsetof(struct core, member))

enum { SAMPLED_SUCCESSORS = 32 };
/* The records that follow a plan change when their code is laid out again, so one whose links
 * often fail is compiled anew. Since some have too many successors, that gets rarer each time. */
enum { FIRST_TOLERATED_FALLBACKS = 1000, BACKOFF = 4 };

/* A plan that runs often, or that such a one is linked to. */
struct candidate {
    uint32_t tolerated_fallbacks;
    const struct cache_plan *successors[SAMPLED_SUCCESSORS];
    size_t successor_count;
    GSList *links; /* the ends of the jumps that lead to it */
};

struct plan_compiler {
    /* The time goes in fetching the code, so the usual way through it lies close together. */
    struct code usual, rare;
    uint64_t entry, resumption;
    uint64_t touching, predicting, falling_back; /* routines */
    GHashTable *candidates;                      /* by their plans */
};

static void put_core_move(struct code *code, uint8_t rex, uint8_t opcode, enum gpr gpr,
                          int32_t member)
{
    ASM(code, rex | (gpr >> 3) << 2, opcode);
    asm_operand(code, gpr, GPR_RBX, member, true);
}

static void put_state_moves(struct code *code, uint8_t opcode)
{
    put_core_move(code, PREFIX_REX_W, opcode, GPR_R14, CORE(record));
    put_core_move(code, PREFIX_REX_W, opcode, GPR_R12, CORE(clock));
    put_core_move(code, PREFIX_REX, opcode, GPR_RBP, CORE(history));
}

/* Calls a function with the core, rsi and rdx. The push aligns the stack. */
static uint64_t put_routine(struct code *code, uintptr_t function)
{
    uint64_t start = code_here(code);
    put_state_moves(code, OPCODE_STORE);
    ASM(code, 0x53, 0x48, 0x89, 0xdf); /* push rbx; mov rdi, rbx */
    asm_set(code, GPR_RAX, function);
    ASM(code, 0xff, 0xd0, 0x5b); /* call rax; pop rbx */
    put_state_moves(code, OPCODE_LOAD);
    ASM(code, RET);
    return start;
}

static void put_call(struct code *code, uint64_t routine, const void *argument)
{
    asm_set(code, GPR_RSI, (uintptr_t)argument);
    asm_aim_far(code, asm_call_far(code), routine);
}

/* Each has its own indirect jump, for the CPU to predict. */
static void put_fallback(struct plan_compiler *compiler, const struct cache_plan *undecided)
{
    put_call(&compiler->rare, compiler->falling_back, undecided);
    ASM(&compiler->rare, 0x48, 0x85, 0xc0); /* test rax, rax */
    asm_aim_far(&compiler->rare, asm_skip_far_if(&compiler->rare, NOT_EQUAL ^ 1),
                compiler->rare.address);
    ASM(&compiler->rare, 0xff, 0xe0); /* jmp rax */
}

/* As core_predict, where a miss is as likely as not. */
static void predict(struct core *core, const struct planned_branch *branch, uint32_t outcome)
{
    core_count_miss(core, touch_behind(branch, branch->touch),
                    core_mispredicts(core, branch, outcome));
}

/* The way out comes first. */
static void put_shared_code(struct plan_compiler *compiler, plan_fallback *fallback)
{
    struct code *code = &compiler->rare;
    ASM(code, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b,
        RET); /* pop r14, r13, r12, rbp, rbx */
    compiler->entry = code_here(code);
    ASM(code, 0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56); /* push rbx, rbp, r12, r13, r14 */
    ASM(code, 0x48, 0x89, 0xfb, 0x49, 0x89, 0xf5);             /* mov rbx, rdi; mov r13, rsi */
    put_state_moves(code, OPCODE_LOAD);
    ASM(code, 0xff, 0xe2); /* jmp rdx */
    compiler->touching = put_routine(code, (uintptr_t)core_make_touches);
    compiler->predicting = put_routine(code, (uintptr_t)predict);
    compiler->falling_back = put_routine(code, (uintptr_t)fallback);
    compiler->resumption = code_here(code);
    put_fallback(compiler, NULL);
}

static void free_candidate(void *candidate)
{
    g_slist_free(((struct candidate *)candidate)->links);
    g_free(candidate);
}

struct plan_compiler *plan_compiler_new(plan_fallback *fallback)
{
    struct plan_compiler *compiler = g_new0(struct plan_compiler, 1);
    compiler->candidates = g_hash_table_new_full(NULL, NULL, NULL, free_candidate);
    uint8_t *memory = mmap(NULL, (size_t)2 * CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return compiler;
    madvise(memory, (size_t)2 * CODE_BYTES, MADV_HUGEPAGE);
    compiler->usual = code_in(memory, CODE_BYTES, (uintptr_t)memory);
    compiler->rare = code_in(memory + CODE_BYTES, CODE_BYTES, (uintptr_t)memory + CODE_BYTES);
    put_shared_code(compiler, fallback);
    return compiler;
}

void plan_compiler_free(struct plan_compiler *compiler)
{
    if (compiler->usual.start)
        munmap(compiler->usual.start, (size_t)2 * CODE_BYTES);
    g_hash_table_unref(compiler->candidates);
    g_free(compiler);
}

void plan_compiler_enter(const struct plan_compiler *compiler, struct core *core,
                         const stream_word *end, const uint8_t *code)
{
    ((void (*)(struct core *, const stream_word *, const uint8_t *))compiler->entry)(core, end,
                                                                                     code);
}

/* These two leave the guess in rax, and the line that it should hold in rcx. */

static void put_fixed_guess(struct code *code, const struct probe *probe, program_address address)
{
    asm_set(code, GPR_RCX, (address + probe->last_byte) >> USUAL_LINE_BITS);
    put_core_move(code, PREFIX_REX_W, OPCODE_LOAD, GPR_RAX,
                  CORE(guesses) + (int32_t)(guess_index(address) * sizeof(void *)));
}

static void put_recorded_guess(struct code *code, const struct probe *probe)
{
    ASM(code, 0x49, OPCODE_LOAD); /* mov rax, [r14 + word] */
    asm_operand(code, GPR_RAX, GPR_R14, probe->word * (int32_t)sizeof(stream_word), true);
    if (!fits_32_bits(probe->offset)) {
        asm_set(code, GPR_RCX, probe->offset);
        asm_add(code, GPR_RAX, GPR_RAX, GPR_RCX, 0);
    } else if (probe->offset) {
        asm_add_constant(code, GPR_RAX, GPR_RAX, (int32_t)probe->offset);
    }
    asm_add_constant(code, GPR_RCX, GPR_RAX, probe->last_byte);
    ASM(code, 0xc1, 0xe8, USUAL_LINE_BITS);       /* shr eax */
    ASM(code, 0x48, 0xc1, 0xe9, USUAL_LINE_BITS); /* shr rcx */
    ASM(code, 0x25);                              /* and eax */
    asm_u32(code, GUESSES - 1);
    G_STATIC_ASSERT(CORE(guesses) == 0);
    ASM(code, PREFIX_REX_W, OPCODE_LOAD, 0x04, 0xc3); /* mov rax, [rbx + rax * 8] */
}

static void put_probe(struct plan_compiler *compiler, const struct cache_plan *plan,
                      const struct probe *probe)
{
    G_STATIC_ASSERT(offsetof(struct cache_way, line) == 0);
    struct code *code = &compiler->usual;
    if (probe->word == 0)
        put_fixed_guess(code, probe, stream_header(plan->block) + probe->offset);
    else
        put_recorded_guess(code, probe);
    ASM(code, PREFIX_REX_W, 0x39, 0x08); /* cmp [rax], rcx */
    asm_aim_far(code, asm_skip_far_if(code, NOT_EQUAL), code_here(&compiler->rare));
    ASM(code, 0x49, 0xff, 0xc4); /* inc r12 */
    ASM(code, 0x4c, OPCODE_STORE, 0x60,
        offsetof(struct cache_way, used_at)); /* mov [rax + used_at], r12 */
    put_call(&compiler->rare, compiler->touching, probe);
    asm_jump(&compiler->rare, code_here(code));
}

/* These two do all that core_predict would if the predictor has nothing to learn. Each returns the
 * end of the branch that is taken otherwise. */

static uint8_t *put_direction(struct code *code, uint32_t key, bool taken)
{
    G_STATIC_ASSERT(1 << PREDICTOR_HISTORY_BITS <= PREDICTOR_COUNTERS);
    G_STATIC_ASSERT(CORE(predictor.counters) % PREDICTOR_COUNTERS == 0);
    ASM(code, 0x89, 0xe8, 0x35); /* mov eax, ebp; xor eax */
    asm_u32(code, CORE(predictor.counters) + key % PREDICTOR_COUNTERS);
    ASM(code, 0x80, 0x3c, 0x03,
        taken ? STRONGLY_TAKEN : STRONGLY_NOT_TAKEN); /* cmp byte [rbx + rax] */
    uint8_t *learns = asm_skip_far_if(code, NOT_EQUAL);
    if (taken)
        ASM(code, 0x8d, 0x6c, 0x2d, 1); /* lea ebp, [rbp + rbp + 1] */
    else
        ASM(code, 0x01, 0xed); /* add ebp, ebp */
    ASM(code, 0x81, 0xe5);     /* and ebp */
    asm_u32(code, (1 << PREDICTOR_HISTORY_BITS) - 1);
    return learns;
}

static uint8_t *put_target(struct code *code, uint32_t key, uint32_t target)
{
    put_core_move(code, PREFIX_REX, OPCODE_LOAD, GPR_RAX, CORE(predictor.last_target_key));
    ASM(code, 0x35); /* xor eax */
    asm_u32(code, key);
    ASM(code, 0xc1, 0xe8, 32 - PREDICTOR_TARGET_BITS); /* shr eax */
    ASM(code, 0x81, 0xbc, 0x83);                       /* cmp dword [rbx + rax * 4 + targets] */
    asm_u32(code, CORE(predictor.targets));
    asm_u32(code, target);
    uint8_t *learns = asm_skip_far_if(code, NOT_EQUAL);
    ASM(code, 0xc7, 0x83); /* mov dword [rbx + last_target_key] */
    asm_u32(code, CORE(predictor.last_target_key));
    asm_u32(code, predictor_key(target));
    return learns;
}

static void put_branch(struct plan_compiler *compiler, const struct planned_branch *branch,
                       uint32_t outcome)
{
    struct code *code = &compiler->usual;
    if (branch->prediction == PREDICT_NOTHING)
        return;
    uint8_t *learns = branch->prediction == PREDICT_DIRECTION
                          ? put_direction(code, branch->key, outcome)
                          : put_target(code, branch->key, outcome);
    asm_aim_far(code, learns, code_here(&compiler->rare));
    asm_set(&compiler->rare, GPR_RDX, outcome);
    put_call(&compiler->rare, compiler->predicting, branch);
    asm_jump(&compiler->rare, code_here(code));
}

static struct candidate *candidate_for(struct plan_compiler *compiler,
                                       const struct cache_plan *plan)
{
    struct candidate *candidate = g_hash_table_lookup(compiler->candidates, plan);
    if (!candidate) {
        candidate = g_new(struct candidate, 1);
        *candidate = (struct candidate){.tolerated_fallbacks = FIRST_TOLERATED_FALLBACKS};
        g_hash_table_insert(compiler->candidates, (void *)plan, candidate);
    }
    return candidate;
}

/* Goes on in the successor if the record is its. Returns the end of the branch for any other. */
static uint8_t *put_link(struct plan_compiler *compiler, const struct cache_plan *plan,
                         const struct cache_plan *successor)
{
    struct code *code = &compiler->usual;
    ASM(code, 0x49, 0x81, 0x3e); /* cmp qword [r14] */
    asm_u32(code, (uint32_t)stream_header(successor->block));
    uint8_t *other = asm_skip_far_if(code, NOT_EQUAL);
    put_branch(compiler, &plan->last_branch,
               branch_outcome(plan->last_branch.prediction, plan->end, successor->address));
    asm_jump(code, successor->code ? (uintptr_t)successor->code : compiler->resumption);
    struct candidate *candidate = candidate_for(compiler, successor);
    candidate->links = g_slist_prepend(candidate->links, code->next);
    return other;
}

/* Takes the most frequent out of the samples. NULL if none is left. */
static const struct cache_plan *take_successor(struct candidate *candidate)
{
    const struct cache_plan **samples = candidate->successors, *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < SAMPLED_SUCCESSORS; i++) {
        size_t count = 0;
        for (size_t j = i; samples[i] && j < SAMPLED_SUCCESSORS; j++)
            count += samples[j] == samples[i];
        if (count > most && fits_32_bits(stream_header(samples[i]->block))) {
            most = count;
            best = samples[i];
        }
    }
    for (size_t i = 0; i < SAMPLED_SUCCESSORS; i++)
        if (samples[i] == best)
            samples[i] = NULL;
    return best;
}

static void put_ending(struct plan_compiler *compiler, const struct cache_plan *plan,
                       struct candidate *candidate)
{
    struct code *code = &compiler->usual;
    uint64_t fallback = code_here(&compiler->rare);
    put_fallback(compiler, plan);
    asm_add_constant(code, GPR_R14, GPR_R14,
                     (1 + plan->block->value_words) * (int32_t)sizeof(stream_word));
    ASM(code, 0x4d, 0x39, 0xee); /* cmp r14, r13 */
    asm_aim_far(code, asm_skip_far_if(code, NOT_BELOW), fallback);
    uint8_t *other = NULL;
    const struct cache_plan *successor = NULL;
    for (size_t i = 0; i < MOST_LINKS && (successor = take_successor(candidate)); i++) {
        if (other)
            asm_land_far(code, other);
        other = put_link(compiler, plan, successor);
    }
    asm_aim_far(code, other ? other : asm_skip_far(code), fallback);
}

/* Another core has written the records. */
static void put_prefetches(struct code *code, const struct cache_plan *plan)
{
    enum { LINE_WORDS = 8 };
    for (int32_t word = 0; word <= plan->block->value_words; word += LINE_WORDS) {
        ASM(code, 0x41, 0x0f, 0x18); /* prefetcht0 [r14 + distance] */
        asm_operand(code, 1, GPR_R14, (word + STREAM_PREFETCH_WORDS) * (int32_t)sizeof(stream_word),
                    true);
    }
}

static bool has_room(const struct code *code, const struct cache_plan *plan)
{
    return code->end - code->next >= (ptrdiff_t)(plan->probe_count + plan->branch_count +
                                                 MOST_LINKS + 2 + plan->block->value_words) *
                                         MOST_BYTES_PER_PART;
}

static void compile(struct plan_compiler *compiler, struct cache_plan *plan,
                    struct candidate *candidate)
{
    struct code *code = &compiler->usual;
    /* The plan before falls into this one, where it would jump. */
    if (candidate->links && candidate->links->data == code->next) {
        candidate->links = g_slist_delete_link(candidate->links, candidate->links);
        code->next -= JUMP_SIZE;
    }
    plan->code = code->next;
    for (const GSList *link = candidate->links; link; link = link->next)
        asm_land_far(code, link->data);
    put_prefetches(code, plan);
    for (size_t i = 0; i < plan->probe_count; i++)
        put_probe(compiler, plan, &plan->probes[i]);
    for (size_t i = 0; i < plan->branch_count; i++)
        put_branch(compiler, &plan_branches(plan)[i], plan_branches(plan)[i].outcome);
    put_ending(compiler, plan, candidate);
}

/* What leads to its code goes to the interpreter instead. */
static void discard_code(const struct plan_compiler *compiler, struct cache_plan *plan,
                         struct candidate *candidate)
{
    struct code entry = code_in(plan->code, JUMP_SIZE, (uintptr_t)plan->code);
    asm_jump(&entry, compiler->resumption);
    candidate->links = g_slist_prepend(candidate->links, entry.next);
    plan->code = NULL;
}

void plan_compiler_note_successor(struct plan_compiler *compiler, struct cache_plan *plan,
                                  const struct cache_plan *successor)
{
    plan->countdown = UINT32_MAX;
    if (!has_room(&compiler->usual, plan) || !has_room(&compiler->rare, plan))
        return;
    struct candidate *candidate = candidate_for(compiler, plan);
    plan->countdown = 1;
    if (plan->code) {
        discard_code(compiler, plan, candidate);
        return;
    }
    NEXT_IN(candidate->successors, candidate->successor_count) = successor;
    if (candidate->successor_count < SAMPLED_SUCCESSORS)
        return;
    compile(compiler, plan, candidate);
    candidate->successor_count = 0;
    plan->countdown = candidate->tolerated_fallbacks;
    candidate->tolerated_fallbacks = MIN(plan->countdown, UINT32_MAX / BACKOFF) * BACKOFF;
}
