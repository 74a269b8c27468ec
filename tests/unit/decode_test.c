#include "../../tracer/decode/instruction.h"
#include "tracer/nearest.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

struct code {
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    size_t length;
};

static struct code from_hex(const char *hex)
{
    struct code code = {0};
    for (; *hex; hex += 2)
        code.bytes[code.length++] =
            g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
    return code;
}

static const struct instruction_form *form_of(const char *hex)
{
    struct code code = from_hex(hex);
    const struct instruction_form *form = decode(code.bytes, code.length);
    if (!form || form->length != code.length)
        fail_msg("%s is not one instruction", hex);
    return form;
}

#define EXPECT(hex, condition)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("%s: not %s", hex, #condition);                                               \
    } while (0)

static void memory_follows_the_operands(void **state)
{
    (void)state;
    static const struct {
        const char *hex;
        unsigned read, written;
    } cases[] = {
        {"4801d8", 0, 0},          /* add rax, rbx */
        {"488b03", 8, 0},          /* mov rax, [rbx] */
        {"0103", 4, 4},            /* add [rbx], eax */
        {"480f4403", 8, 0},        /* cmovz rax, [rbx] */
        {"f00fb113", 4, 4},        /* lock cmpxchg [rbx], edx */
        {"480fc70b", 16, 16},      /* cmpxchg16b [rbx] */
        {"50", 0, 8},              /* push rax */
        {"6658", 2, 0},            /* pop ax */
        {"ff33", 8, 8},            /* push [rbx] */
        {"ff13", 8, 8},            /* call [rbx] */
        {"c3", 8, 0},              /* ret */
        {"c9", 8, 0},              /* leave */
        {"c8100000", 0, 8},        /* enter 16, 0 */
        {"c8100003", 16, 32},      /* enter 16, 3 */
        {"d7", 1, 0},              /* xlat */
        {"f348a5", 8, 8},          /* rep movsq */
        {"f3a6", 2, 0},            /* repe cmpsb */
        {"488d03", 0, 0},          /* lea */
        {"0f1f00", 0, 0},          /* nop [rax] */
        {"0f1808", 0, 0},          /* prefetcht0 */
        {"0f0d08", 0, 0},          /* prefetchw */
        {"0fae38", 0, 0},          /* clflush */
        {"660f1b00", 0, 0},        /* bndmov [rax], bnd0 */
        {"0fae00", 0, 512},        /* fxsave */
        {"0f01fc", 0, 64},         /* clzero */
        {"c4e2752e00", 0, 32},     /* vmaskmovps [rax], ymm1, ymm0 */
        {"62f17c491100", 0, 64},   /* vmovups [rax]{k1}, zmm0 */
        {"62f17c585800", 4, 0},    /* vaddps zmm0, zmm0, [rax]{1to16} */
        {"c4e26d920488", 32, 0},   /* vgatherdps ymm */
        {"c4e26d930488", 16, 0},   /* vgatherqps xmm, ymm indices */
        {"c4e2e99204c8", 16, 0},   /* vgatherdpd xmm */
        {"62f27d49a00488", 0, 64}, /* vpscatterdd zmm */
        {"62f27d49c60c88", 0, 0},  /* vgatherpf0dps */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct instruction_traits *traits = &form_of(cases[i].hex)->traits;
        EXPECT(cases[i].hex, traits->bytes_read == cases[i].read);
        EXPECT(cases[i].hex, traits->bytes_written == cases[i].written);
        EXPECT(cases[i].hex, traits->loads == (cases[i].read > 0));
        EXPECT(cases[i].hex, traits->stores == (cases[i].written > 0));
    }
}

static void flops_count_lanes(void **state)
{
    (void)state;
    static const struct {
        const char *hex;
        unsigned single, twice, vector_bits;
    } cases[] = {
        {"f30f58c1", 1, 0, 0},        /* addss */
        {"660f59c1", 0, 2, 128},      /* mulpd */
        {"f20f7cc1", 4, 0, 128},      /* haddps */
        {"c5fdd0c1", 0, 4, 256},      /* vaddsubpd ymm */
        {"660f3a40c1ff", 8, 0, 128},  /* dpps */
        {"c4e27db8c1", 16, 0, 256},   /* vfmadd231ps ymm */
        {"c4e2f9b9c1", 0, 2, 0},      /* vfmadd231sd */
        {"c4e37d69c120", 0, 8, 256},  /* vfmaddpd ymm, FMA4 */
        {"62f27d59b800", 32, 0, 512}, /* vfmadd231ps zmm{k1}, broadcast */
        {"62f17c1858c1", 16, 0, 512}, /* vaddps zmm, {rn-sae} */
        {"62f2fd484cc1", 0, 8, 512},  /* vrcp14pd zmm */
        {"62f57c4858c1", 0, 0, 0},    /* vaddph */
        {"0fc2c101", 0, 0, 0},        /* cmpltps */
        {"660f3a08c100", 0, 0, 0},    /* roundps */
        {"660f383dc1", 0, 0, 0},      /* pmaxsd */
        {"d8c1", 0, 0, 0},            /* fadd */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct instruction_traits *traits = &form_of(cases[i].hex)->traits;
        enum precision precision = cases[i].single  ? PRECISION_SINGLE
                                   : cases[i].twice ? PRECISION_DOUBLE
                                                    : PRECISION_NONE;
        EXPECT(cases[i].hex, traits->precision == precision);
        EXPECT(cases[i].hex, traits->flops == cases[i].single + cases[i].twice);
        EXPECT(cases[i].hex, traits->vector_bits == cases[i].vector_bits);
    }
}

static void flow_is_classified(void **state)
{
    (void)state;
    static const struct {
        const char *hex;
        enum flow flow;
        bool branches;
    } cases[] = {
        {"eb00", FLOW_JUMP, true},
        {"f2e900000000", FLOW_JUMP, true}, /* bnd */
        {"3e7500", FLOW_CONDITIONAL, true},
        {"67e300", FLOW_LOOP, true},
        {"666648e800000000", FLOW_CALL, true}, /* as in a call of __tls_get_addr */
        {"3effe0", FLOW_INDIRECT_JUMP, true},  /* notrack */
        {"41ffd3", FLOW_INDIRECT_CALL, true},
        {"f3c3", FLOW_RETURN, true},
        {"66c3", FLOW_FAR, true},
        {"cb", FLOW_FAR, true},
        {"48cf", FLOW_FAR, true},
        {"c7f800000000", FLOW_TRANSACTION, false},
        {"0f01d5", FLOW_NEXT, false}, /* xend */
        {"c6f800", FLOW_NEXT, false}, /* xabort */
        {"0f05", FLOW_SYSCALL, false},
        {"cd21", FLOW_NEXT, false},
        {"cd80", FLOW_LEGACY_SYSCALL, false},
        {"cd03", FLOW_TRAP, false},
        {"cc", FLOW_TRAP, false},
        {"f30f1efa", FLOW_NEXT, false}, /* endbr64 */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        EXPECT(cases[i].hex, form_of(cases[i].hex)->flow == cases[i].flow);
        EXPECT(cases[i].hex, form_of(cases[i].hex)->traits.branches == cases[i].branches);
    }
}

static void layout_locates_the_fields(void **state)
{
    (void)state;
    const char *hex = "6449c705fcffffff80000000"; /* mov qword fs:[rip - 4], 0x80 */
    const struct instruction_form *form = form_of(hex);
    struct code code = from_hex(hex);
    assert_true(form->rip_relative && form->uses_fs && !form->uses_gs);
    assert_int_equal(form->prefix_count, 2);
    assert_int_equal(form->rex, 0x49);
    assert_int_equal(form->modrm_offset, 3);
    assert_int_equal(instruction_displacement(form, code.bytes), -4);
    assert_int_equal(instruction_immediate(form, code.bytes), 0x80);
    assert_null(decode(code.bytes, code.length - 1));
    assert_null(decode(code.bytes, 0));
    assert_int_equal(form_of("486690")->rex, 0);
    assert_int_equal(form_of("c5f877")->encoding, ENCODING_VEX2);
    assert_int_equal(form_of("c4e27db8c1")->encoding, ENCODING_VEX3);
    assert_false(form_of("8b042500000000")->rip_relative);
    assert_true(form_of("0f1f0500000000")->rip_relative);
}

static void engines_learn_what_is_special(void **state)
{
    (void)state;
    assert_true(form_of("f3aa")->repeats && form_of("f2a4")->repeats);
    assert_false(form_of("f390")->repeats || form_of("f3c3")->repeats ||
                 form_of("f20f10c1")->repeats);
    assert_true(form_of("65488b00")->uses_gs && form_of("f3480faec8")->uses_gs);
    assert_true(form_of("8ee8")->uses_gs && form_of("0fa9")->uses_gs && form_of("65a4")->uses_gs);
    assert_true(form_of("8ed0")->hides_trap && !form_of("8cd0")->hides_trap);
    assert_true(form_of("c9")->may_raise_rsp && form_of("4088c4")->may_raise_rsp);
    assert_false(form_of("54")->may_raise_rsp || form_of("9c")->may_raise_rsp);
    assert_true(form_of("31c0")->overwrites_flags && form_of("ffc0")->overwrites_flags);
    assert_false(form_of("d3e0")->overwrites_flags || form_of("f3a6")->overwrites_flags);
    /* lahf, pushf, setz, cmovl and adox read them; setc, inc and shl do not. */
    assert_true(form_of("9f")->reads_flags && form_of("9c")->reads_flags &&
                form_of("0f94c0")->reads_flags && form_of("0f4cc1")->reads_flags &&
                form_of("f30f38f6c1")->reads_flags);
    assert_false(form_of("0f92c0")->reads_flags || form_of("ffc0")->reads_flags ||
                 form_of("d3e0")->reads_flags);
    /* A load, div, ud2, mov to ds and divss may fault; mov, lea and shl of registers cannot. */
    assert_true(form_of("8b00")->may_fault && form_of("f7f1")->may_fault &&
                form_of("0f0b")->may_fault && form_of("8ed8")->may_fault &&
                form_of("f30f5ec1")->may_fault);
    assert_false(form_of("89c8")->may_fault || form_of("8d00")->may_fault ||
                 form_of("d3e0")->may_fault);
    assert_int_equal(form_of("49f72408")->gprs_used, /* mul qword [r8 + rcx] */
                     1 << GPR_RAX | 1 << GPR_RDX | 1 << GPR_RCX | 1 << GPR_R8);
    assert_int_equal(form_of("d7")->gprs_used, 1 << GPR_RAX | 1 << GPR_RBX);
    assert_int_equal(form_of("88e7")->gprs_used, 1 << GPR_RAX | 1 << GPR_RBX); /* mov bh, ah */
    assert_int_equal(form_of("448b0d00000000")->gprs_overwritten, 1 << GPR_R9);
    assert_int_equal(form_of("31c9")->gprs_overwritten, 1 << GPR_RCX);   /* xor ecx, ecx */
    assert_int_equal(form_of("0fb6c8")->gprs_overwritten, 1 << GPR_RCX); /* movzx ecx, al */
    /* mov cx, [rax]; mov ecx, [rax + rcx]; movzx ecx, ch; xor ecx, eax; xor ecx, [rcx]; and bsf and
     * cmovz of ecx and eax. */
    static const char *const keeping[] = {"668b08", "8b0c08", "0fb6cd", "31c1",
                                          "3309",   "0fbcc8", "0f44c8"};
    for (size_t i = 0; i < G_N_ELEMENTS(keeping); i++)
        assert_int_equal(form_of(keeping[i])->gprs_overwritten, 0);
}

static void random_instruction(GRand *random, uint8_t bytes[INSTRUCTION_MAX_LENGTH])
{
    static const char *const starts[] = {
        "",       "48",       "0f", "660f", "660f38",         "660f3a", "0f0f",   "c5f8",
        "c4e379", "62f17c48", "cd", "c8",   "666666662e0f1f", "0fc2",   "8fe878",
    };
    struct code start = from_hex(starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))]);
    for (size_t i = 0; i < INSTRUCTION_MAX_LENGTH; i++)
        bytes[i] = i < start.length ? start.bytes[i] : g_rand_int(random);
}

/* clang-format off */
#define EVERY_FIELD(DO) \
    DO(length) DO(flow) DO(condition) DO(encoding) DO(prefix_count) DO(rex) DO(has_modrm) \
    DO(modrm_offset) DO(displacement_offset) DO(displacement_size) DO(immediate_offset) \
    DO(immediate_size) DO(rip_relative) DO(address_32) DO(uses_fs) DO(uses_gs) DO(repeats) \
    DO(restartable) DO(may_raise_rsp) DO(overwrites_flags) DO(gprs_used) DO(gprs_overwritten) \
    DO(traits.mnemonic) DO(traits.isa) DO(traits.category) DO(traits.bytes_read) \
    DO(traits.bytes_written) DO(traits.flops) DO(reads_flags) DO(may_fault) DO(is_filler)
/* clang-format on */
#define ASSERT_SAME(field) assert_true(known->field == fresh.field);

static void remembered_forms_equal_fresh_ones(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200000; round++) {
        uint8_t bytes[INSTRUCTION_MAX_LENGTH];
        random_instruction(random, bytes);
        size_t available = g_rand_int_range(random, 1, INSTRUCTION_MAX_LENGTH + 1);
        g_autofree uint8_t *exact = g_memdup2(bytes, available);
        const struct instruction_form *known = decode(exact, available);
        struct instruction instruction;
        assert_int_equal(known != NULL, instruction_parse(exact, available, &instruction));
        if (!known)
            continue;
        struct instruction_form fresh;
        instruction_describe(&instruction, &fresh);
        EVERY_FIELD(ASSERT_SAME)
        assert_ptr_equal(known, decode(bytes, sizeof bytes));
    }
}

static void instructions_are_printed(void **state)
{
    (void)state;
    struct code code = from_hex("488d05f9000000");
    char text[INSTRUCTION_TEXT_SIZE];
    instruction_format(code.bytes, code.length, 0x1000, SYNTAX_INTEL, text);
    assert_string_equal(text, "lea rax, [0x1100]");
    code = from_hex("488b430a");
    instruction_format(code.bytes, code.length, 0, SYNTAX_ATT, text);
    assert_string_equal(text, "mov 0xa(%rbx), %rax");
    instruction_format(code.bytes, 2, 0, SYNTAX_ATT, text);
    assert_string_equal(text, "(bad)");
}

static void filter_knows_other_spellings(void **state)
{
    (void)state;
    static const struct {
        const char *glob, *matching, *other;
    } cases[] = {
        {"JNE", "7500", "7400"},
        {"jg*", "7d00", "7c00"},
        {"jn*", "7500", "7600"},
        {"sete", "0f94c0", "0f95c0"},
        {"cmovge", "0f4dc1", "0f4fc1"},
        {"movq", "4889d8", "89d8"},
        {"movq", "66480f6ec0", "660f6ec0"},
        {"*q", "660fd4c1", "4801d8"},
        {"addl", "830001", "48830001"},
        {"movzbl", "0fb6c0", "0fb7c0"},
        {"movslq", "4863c0", "480fbec0"},
        {"cltq", "4898", "98"},
        {"retq", "c3", "c9"},
        {"movabs", "48b80000000000000000", "b800000000"},
        {"sal", "d1e0", "d1f8"},
        {"fldt", "db28", "dd00"},
        {"vcmpltps", "c5f8c2c101", "c5f8c2c102"},
        {"pclmulhqlqdq", "660f3a44c101", "660f3a44c110"},
        {"rep  stos", "f348ab", "48ab"},
        {"rep movsb", "f3a4", "f3a5"},
        {"lock *", "f00103", "0103"},
        {"vfmadd*", "c4e27db8c1", "c5fdd0c1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct mnemonic_filter *filter =
            mnemonic_filter_new((const char *const[]){"cpuid", cases[i].glob, NULL}, NULL);
        EXPECT(cases[i].glob, filter != NULL);
        for (int time = 0; time < 2; time++) {
            EXPECT(cases[i].glob, mnemonic_filter_matches(filter, form_of(cases[i].matching)));
            EXPECT(cases[i].glob, !mnemonic_filter_matches(filter, form_of(cases[i].other)));
        }
        mnemonic_filter_free(filter);
    }
}

static void filter_suggests_near_mnemonics(void **state)
{
    (void)state;
    g_autoptr(GError) error = NULL;
    assert_null(mnemonic_filter_new((const char *const[]){"add", "vfmad231ps", NULL}, &error));
    assert_non_null(strstr(error->message, "'vfmad231ps'; did you mean vfmadd231ps,"));
    g_clear_error(&error);
    assert_null(mnemonic_filter_new((const char *const[]){"vfamdd*", NULL}, &error));
    assert_non_null(strstr(error->message, "vfmadd"));
    assert_null(mnemonic_filter_new((const char *const[]){"", NULL}, NULL));
}

static void nearest_names_come_first(void **state)
{
    (void)state;
    const char *const names[] = {"main", "my_kernle_2", "kernels", "kernel", "Kernle", "kernel"};
    g_auto(GStrv) near = nearest_names("kernle", names, G_N_ELEMENTS(names), 9);
    g_autofree char *list = g_strjoinv(" ", near);
    assert_string_equal(list, "Kernle kernel kernels my_kernle_2");
    g_auto(GStrv) one = nearest_names("kernle", names, G_N_ELEMENTS(names), 1);
    assert_int_equal(g_strv_length(one), 1);
    g_auto(GStrv) none = nearest_names("zzzz", names, G_N_ELEMENTS(names), 9);
    assert_null(none[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_follows_the_operands),
        cmocka_unit_test(flops_count_lanes),
        cmocka_unit_test(flow_is_classified),
        cmocka_unit_test(layout_locates_the_fields),
        cmocka_unit_test(engines_learn_what_is_special),
        cmocka_unit_test(remembered_forms_equal_fresh_ones),
        cmocka_unit_test(instructions_are_printed),
        cmocka_unit_test(filter_knows_other_spellings),
        cmocka_unit_test(filter_suggests_near_mnemonics),
        cmocka_unit_test(nearest_names_come_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
