/* Runs random functions in this process, as they are and from a trampoline, and compares. */
#include "timing/trampoline.h"

#include <asm/prctl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#define MOV_RAX_FROM_RDI 0x48, 0x89, 0xf8
#define MULTIPLY_RAX 0x48, 0x6b, 0xc0, 31
#define ADD_RAX_FROM_RIP 0x48, 0x03, 0x05
#define ADD_RAX_FROM_STACK 0x48, 0x03, 0x04, 0x24
#define ADD_RAX_RCX_R9 0x48, 0x01, 0xc8, 0x4c, 0x01, 0xc8
#define XOR_CONSTANT_TO_RIP 0x81, 0x35
#define TEST_AL 0xa8
#define LOOP_BACK(size) 0xe2, (uint8_t)(-(size))
#define CALL_THROUGH_RIP 0xff, 0x15
#define NOTRACK_CALL_R10 0x3e, 0x41, 0xff, 0xd2
#define PUSH_R10_AND_CALL_THROUGH_STACK 0x41, 0x52, 0xff, 0x14, 0x24

enum { SPAN = 1 << 30, TRAMPOLINE_BYTES = 2 * PAGE_BYTES };

struct program {
    uint64_t data, callee_address;
    uint8_t callee[16], function[256];
};

/* Each piece mixes into rax what it would get wrong if it were copied badly. */
static void add_piece(struct code *code, struct program *program, GRand *random)
{
    switch (g_rand_int_range(random, 0, 16)) {
    case 0:
        ASM(code, CALL_DIRECT);
        asm_rel32(code, program->callee_address);
        break;
    case 1:
        ASM(code, CALL_THROUGH_RIP);
        asm_rel32(code, (uintptr_t)&program->callee_address);
        break;
    case 2:
        asm_set(code, GPR_R10, program->callee_address);
        if (g_rand_boolean(random))
            ASM(code, NOTRACK_CALL_R10);
        else
            ASM(code, PUSH_R10_AND_CALL_THROUGH_STACK, POP_R11);
        break;
    case 3:
        asm_add_constant(code, GPR_R9, GPR_RAX, 0);
        asm_set(code, GPR_RAX, SYS_getpid);
        ASM(code, SYSCALL, ADD_RAX_RCX_R9);
        break;
    case 4 ... 5:
        asm_set(code, GPR_RCX, 3);
        ASM(code, MULTIPLY_RAX, LOOP_BACK(6));
        break;
    case 6 ... 7:
        ASM(code, XOR_CONSTANT_TO_RIP);
        asm_rel32(code, (uintptr_t)&program->data - sizeof(uint32_t));
        asm_u32(code, g_rand_int(random));
        break;
    case 8 ... 11:
        ASM(code, TEST_AL, 1 << g_rand_int_range(random, 0, 8));
        if (g_rand_boolean(random))
            ASM(code, 0x75, 0); /* jnz */
        else
            asm_skip(code);
        uint8_t *skip = code->next;
        ASM(code, MULTIPLY_RAX);
        asm_land(code, skip);
        break;
    default:
        ASM(code, ADD_RAX_FROM_RIP);
        asm_rel32(code, (uintptr_t)&program->data);
    }
}

/* Returns the length of some of the function's first instructions. */
static size_t write_program(struct program *program, GRand *random)
{
    program->callee_address = (uintptr_t)program->callee;
    struct code callee = code_in(program->callee, sizeof program->callee, program->callee_address);
    ASM(&callee, ADD_RAX_FROM_STACK, RET);
    struct code code =
        code_in(program->function, sizeof program->function, (uintptr_t)program->function);
    ASM(&code, MOV_RAX_FROM_RDI);
    for (int i = 0; i < 8; i++)
        add_piece(&code, program, random);
    ASM(&code, RET);
    size_t length = 0, least = g_rand_int_range(random, 1, (int)code_size(&code) + 1);
    while (length < least)
        length += decode(program->function + length, INSTRUCTION_MAX_LENGTH)->length;
    return length;
}

static uint64_t run(struct program *program, uint64_t entry, uint64_t argument)
{
    program->data = argument;
    uint64_t result = ((uint64_t(*)(uint64_t))entry)(argument);
    return result + program->data;
}

static void *make_usable(uint8_t *pages, size_t size)
{
    assert_int_equal(mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    return pages;
}

static void a_trampoline_computes_what_its_original_does(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree struct timing_context *context = g_new0(struct timing_context, 1);
    assert_int_equal(syscall(SYS_arch_prctl, ARCH_SET_GS, (uintptr_t)context - CONTEXT_BIAS), 0);
    uint8_t *span = mmap(NULL, SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct program *program = make_usable(span + SPAN / 2, PAGE_BYTES);
    /* A sanitizer may read the bytes before a function. */
    uint8_t *below = make_usable(span, PAGE_BYTES + TRAMPOLINE_BYTES);
    uint8_t *above = make_usable(span + SPAN * 3L / 4, PAGE_BYTES + TRAMPOLINE_BYTES);
    for (int round = 0; round < 5000; round++) {
        struct jump_patch patch = {.address = (uintptr_t)program->function};
        struct trampoline_plan plan = {&patch, .code = program->function,
                                       .length = write_program(program, random)};
        uint8_t *place = (round % 2 ? below : above) + PAGE_BYTES;
        assert_true(trampoline_most_bytes(&plan) <= TRAMPOLINE_BYTES);
        struct code code = code_in(place, trampoline_most_bytes(&plan), (uintptr_t)place);
        struct trampoline trampoline;
        trampoline_assemble(&trampoline, &plan, &code);
        assert_int_equal(trampoline.copy % 64, patch.address % 64);
        uint64_t argument = g_rand_int(random);
        assert_int_equal(run(program, trampoline.start, argument),
                         run(program, patch.address, argument));
        trampoline_clear(&trampoline);
    }
    munmap(span, SPAN);
    syscall(SYS_arch_prctl, ARCH_SET_GS, 0);
}

/* Fills a loop's worth of code with one instruction, and returns the stage of its first copy. */
static enum stage stage_of_copies(const uint8_t *bytes, size_t size, uint64_t from, uint64_t to)
{
    uint8_t original[1024];
    struct jump_patch patch = {.address = from};
    struct trampoline_plan plan = {&patch, .code = original};
    for (; plan.length + size <= sizeof original; plan.length += size)
        memcpy(original + plan.length, bytes, size);
    g_autofree uint8_t *buffer = g_malloc(trampoline_most_bytes(&plan));
    struct code code = code_in(buffer, trampoline_most_bytes(&plan), to);
    struct trampoline trampoline;
    trampoline_assemble(&trampoline, &plan, &code);
    struct trampoline_entry entry = *trampoline_entry_at(&trampoline, trampoline.copy);
    trampoline_clear(&trampoline);
    assert_int_equal(entry.original, from);
    return entry.stage;
}

#define STAGE_OF(from, to, ...)                                                                    \
    stage_of_copies((const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__}, from, to)

static void only_what_cannot_be_copied_goes_to_the_stepper(G_GNUC_UNUSED void **state)
{
    const uint64_t from = 0x555555554000, below = from - SPAN / 2, above = from + SPAN / 2;
    assert_int_equal(STAGE_OF(from, below, SYSCALL), STAGE_OPENING);
    assert_int_equal(STAGE_OF(from, below, MOV_RCX_FROM_GS_RAX), STAGE_STEP);
    /* These lead almost 2 GiB up. */
    assert_int_equal(STAGE_OF(from, below, JMP, 0, 0, 0, 0x7f), STAGE_STEP);
    assert_int_equal(STAGE_OF(from, above, JMP, 0, 0, 0, 0x7f), STAGE_OPENING);
    assert_int_equal(STAGE_OF(from, below, CALL_THROUGH_RIP, 0, 0, 0, 0x7f), STAGE_STEP);
    assert_int_equal(STAGE_OF(from, above, CALL_THROUGH_RIP, 0, 0, 0, 0x7f), STAGE_OPENING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trampoline_computes_what_its_original_does),
        cmocka_unit_test(only_what_cannot_be_copied_goes_to_the_stepper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
