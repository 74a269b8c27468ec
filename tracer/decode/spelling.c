#include "spelling.h"

#include <string.h>

/* Each table's rows are Zydis's name, then objdump's, then a synonym. */
typedef const char *const name_row[3];

static name_row conditions[] = {
    {"o"},
    {"no"},
    {"b", NULL, "c"},
    {"b", NULL, "nae"},
    {"nb", "ae", "nc"},
    {"z", "e"},
    {"nz", "ne"},
    {"be", NULL, "na"},
    {"nbe", "a"},
    {"s"},
    {"ns"},
    {"p", NULL, "pe"},
    {"np", NULL, "po"},
    {"l", NULL, "nge"},
    {"nl", "ge"},
    {"le", NULL, "ng"},
    {"nle", "g"},
};

static name_row renamed[] = {
    {"cbw", "cbtw"},
    {"cwde", "cwtl"},
    {"cdqe", "cltq"},
    {"cwd", "cwtd"},
    {"cdq", "cltd"},
    {"cqo", "cqto"},
    {"shl", NULL, "sal"},
    {"loope", NULL, "loopz"},
    {"loopne", NULL, "loopnz"},
    {"pushfq", "pushf"},
    {"popfq", "popf"},
    {"pushf", "pushfw"},
    {"popf", "popfw"},
    {"iretd", "iret", "iretl"},
    {"iret", "iretw"},
    {"xlat", NULL, "xlatb"},
    {"fwait", NULL, "wait"},
    {"int1", NULL, "icebp"},
    {"fnstcw", NULL, "fstcw"},
    {"fnstsw", NULL, "fstsw"},
    {"fnstenv", NULL, "fstenv"},
    {"fnsave", NULL, "fsave"},
    {"fnclex", NULL, "fclex"},
    {"fninit", NULL, "finit"},
};

static const char *const float_predicates[] = {
    "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
    "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
    "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
    "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
};
static const char *const integer_predicates[] = {"eq",  "lt",  "le",  "false",
                                                 "neq", "nlt", "nle", "true"};
static const char *const xop_predicates[] = {"lt", "le", "gt", "ge", "eq", "neq", "false", "true"};
static const char *const halves[] = {"lqlq", "hqlq", "lqhq", "hqhq"};

/* Instructions whose name takes a word chosen by the immediate, between `stem` and the type. */
static const struct predicated {
    const char *stem;
    const char *types; /* each between spaces */
    const char *const *words;
    unsigned word_count;
} predicated[] = {
    {"cmp", " ps pd ss sd ", float_predicates, 8},
    {"vcmp", " ps pd ss sd ph sh ", float_predicates, 32},
    {"vpcmp", " b w d q ub uw ud uq ", integer_predicates, 8},
    {"vpcom", " b w d q ub uw ud uq ", xop_predicates, 8},
    {"pclmul", " qdq ", halves, 4},
    {"vpclmul", " qdq ", halves, 4},
};

/* Each word stands between spaces. */
static const char sized_integer[] = " adc add and bsf bsr bswap bt btc btr bts call cmp cmpxchg "
                                    "crc32 dec div enter idiv imul inc jmp"
                                    " lea leave lzcnt mov movbe movnti mul neg nop not or pop "
                                    "popcnt push rcl rcr ret rol ror sar sbb"
                                    " shl shld shr shrd sub test tzcnt xadd xchg xor ";
static const char sized_by_source[] =
    " crc32 cvtsi2sd cvtsi2ss vcvtsi2sd vcvtsi2ss vcvtsi2sh vcvtusi2sd vcvtusi2ss vcvtusi2sh ";
static const char sized_float[] = " fadd fcom fcomp fdiv fdivr fld fmul fst fstp fsub fsubr ";
static const char sized_x87_integer[] =
    " fiadd ficom ficomp fidiv fidivr fild fimul fist fistp fisttp fisub fisubr ";
static const char sized_vector[] =
    " vcvtpd2ps vcvtpd2dq vcvttpd2dq vcvtpd2udq vcvttpd2udq vcvtqq2ps vcvtuqq2ps vcvtneps2bf16"
    " vcvtdq2ph vcvtudq2ph vcvtqq2ph vcvtuqq2ph vcvtpd2ph vcvtps2phx vfpclassps vfpclasspd "
    "vfpclassph ";
static const char strings[] = " movs cmps lods stos scas ins outs ";
static const char lockable[] = " adc add and btc btr bts cmpxchg cmpxchg8b cmpxchg16b dec inc neg "
                               "not or sbb sub xadd xchg xor ";

/* What the spelling depends on besides the mnemonic. Sizes are in bits. */
struct variant {
    const char *name;
    unsigned size, source_size, memory_size, vector_size;
    bool has_immediate, is_string, is_absolute, is_far;
    unsigned immediate;
    bool lock, rep, repne, notrack;
};

static bool listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    if (length == 0)
        return false;
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void add(GPtrArray *names, const char *start, const char *end)
{
    if (start && end)
        g_ptr_array_add(names, g_strconcat(start, end, NULL));
}

static const struct predicated *find_predicated(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(predicated); i++) {
        size_t length = strlen(predicated[i].stem);
        if (name[0] == predicated[i].stem[0] && strncmp(name, predicated[i].stem, length) == 0 &&
            listed(predicated[i].types, name + length))
            return &predicated[i];
    }
    return NULL;
}

bool is_spelt_by_immediate(ZydisMnemonic mnemonic)
{
    return find_predicated(ZydisMnemonicGetString(mnemonic)) != NULL;
}

static void add_predicate(struct spellings *spellings, const char *name, unsigned immediate)
{
    const struct predicated *family = find_predicated(name);
    if (!family)
        return;
    const char *type = name + strlen(family->stem);
    if (family->words == halves) {
        immediate = (immediate & 1) | (immediate >> 3 & 2);
        type = "dq";
    }
    g_ptr_array_add(
        spellings->usual,
        g_strconcat(family->stem, family->words[immediate % family->word_count], type, NULL));
}

static void add_conditions(struct spellings *spellings, const char *name, const char *stem)
{
    if (!g_str_has_prefix(name, stem))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        if (strcmp(name + strlen(stem), conditions[i][0]) == 0) {
            add(spellings->usual, stem, conditions[i][1]);
            add(spellings->others, stem, conditions[i][2]);
        }
    }
}

static const char *integer_suffix(unsigned bits)
{
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : NULL;
}

static const char *size_suffix(const struct variant *variant)
{
    unsigned bits = variant->memory_size;
    if (listed(sized_by_source, variant->name))
        return integer_suffix(variant->source_size);
    if (listed(sized_integer, variant->name) || g_str_has_prefix(variant->name, "cmov"))
        return integer_suffix(variant->size);
    if (listed(sized_float, variant->name))
        return bits == 32 ? "s" : bits == 64 ? "l" : bits == 80 ? "t" : NULL;
    if (listed(sized_x87_integer, variant->name))
        return bits == 16 ? "s" : bits == 32 ? "l" : bits == 64 ? "ll" : NULL;
    if (listed(sized_vector, variant->name))
        return variant->vector_size == 128 ? "x" : variant->vector_size == 256 ? "y" : "z";
    return NULL;
}

/* Adds a copy of every name so far, with a text before and a text behind it. */
static void add_decorated(struct spellings *spellings, const char *const *befores,
                          const char *after)
{
    GPtrArray *lists[] = {spellings->others, spellings->usual};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0, count = lists[list]->len; i < count; i++)
            for (const char *const *before = befores; *before; before++)
                g_ptr_array_add(spellings->others,
                                g_strconcat(*before, lists[list]->pdata[i], after, NULL));
}

static void add_moves(struct spellings *spellings, const struct variant *variant)
{
    const char *from = integer_suffix(variant->source_size);
    const char *to = integer_suffix(variant->size);
    bool signs = listed(" movsx movsxd ", variant->name);
    if ((signs || strcmp(variant->name, "movzx") == 0) && from && to &&
        variant->source_size < variant->size)
        g_ptr_array_add(spellings->usual, g_strconcat(signs ? "movs" : "movz", from, to, NULL));
    if (variant->is_absolute)
        add(spellings->usual, "movabs", "");
    if (variant->is_far)
        add(spellings->usual, "l", variant->name);
    if (variant->is_far && strcmp(variant->name, "ret") == 0)
        add(spellings->usual, "retf", "");
}

static char *string_stem(const char *name)
{
    return g_strndup(name, strlen(name) - 1);
}

static void add_string(struct spellings *spellings, const char *name)
{
    g_autofree char *stem = string_stem(name);
    add(spellings->usual, stem, "");
    if (g_str_has_suffix(name, "d"))
        add(spellings->usual, stem, "l");
}

static void add_prefixed(struct spellings *spellings, const struct variant *variant)
{
    const struct {
        bool present;
        const char *word;
    } known[] = {
        {variant->lock, "lock "},
        {variant->rep, "rep "},
        {variant->rep, "repe "},
        {variant->rep, "repz "},
        {variant->repne && variant->is_string, "repne "},
        {variant->repne && variant->is_string, "repnz "},
        {variant->repne && !variant->is_string, "bnd "},
        {variant->notrack, "notrack "},
    };
    const char *prefixes[G_N_ELEMENTS(known) + 1] = {NULL};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].present)
            prefixes[count++] = known[i].word;
    add_decorated(spellings, prefixes, "");
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(spellings->others, g_strchomp(g_strdup(prefixes[i])));
}

static struct spellings spellings_new(void)
{
    return (struct spellings){g_ptr_array_new_with_free_func(g_free),
                              g_ptr_array_new_with_free_func(g_free)};
}

static void add_variant(struct spellings *all, const struct variant *variant)
{
    struct spellings own = spellings_new();
    add(own.usual, variant->name, "");
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        if (strcmp(variant->name, renamed[i][0]) == 0) {
            add(own.usual, renamed[i][1], "");
            add(own.others, renamed[i][2], "");
        }
    }
    add_conditions(&own, variant->name, "j");
    add_conditions(&own, variant->name, "set");
    add_conditions(&own, variant->name, "cmov");
    add_moves(&own, variant);
    if (variant->has_immediate)
        add_predicate(&own, variant->name, variant->immediate);
    if (variant->is_string)
        add_string(&own, variant->name);

    const char *suffix = size_suffix(variant);
    if (suffix)
        add_decorated(&own, (const char *const[]){"", NULL}, suffix);
    add_prefixed(&own, variant);
    g_ptr_array_extend_and_steal(all->usual, own.usual);
    g_ptr_array_extend_and_steal(all->others, own.others);
}

struct spellings spellings_of(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool is_string = instruction_is_string(instruction);
    bool takes_rep = is_string || info->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    struct variant variant = {
        .name = ZydisMnemonicGetString(info->mnemonic),
        .size = info->operand_width,
        .vector_size = info->avx.vector_length,
        .has_immediate = info->raw.imm[0].size != 0,
        .immediate = info->raw.imm[0].value.u & 0xff,
        .is_string = is_string,
        .is_absolute = info->raw.imm[0].size == 64 || info->raw.disp.size == 64,
        .is_far = info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR,
        .lock = info->attributes & ZYDIS_ATTRIB_HAS_LOCK,
        .rep = takes_rep && instruction_has_prefix(instruction, PREFIX_REP),
        .repne = takes_rep && instruction_has_prefix(instruction, PREFIX_REPNE),
        .notrack = info->attributes & ZYDIS_ATTRIB_HAS_NOTRACK,
    };
    for (size_t i = 0; i < info->operand_count_visible; i++) {
        variant.source_size = instruction->operands[i].size;
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            variant.memory_size = instruction->operands[i].size;
    }
    struct spellings spellings = spellings_new();
    add_variant(&spellings, &variant);
    return spellings;
}

static void add_every_size(struct spellings *spellings, struct variant variant)
{
    static const unsigned sizes[] = {8, 16, 32, 64, 80};
    bool extends = listed(" movsx movsxd movzx ", variant.name);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        variant.size = variant.memory_size = sizes[i];
        variant.vector_size = 128U << i;
        for (size_t source = extends ? 0 : i; source <= i; source++) {
            variant.source_size = sizes[source];
            if (extends || size_suffix(&variant))
                add_variant(spellings, &variant);
        }
    }
}

struct spellings spellings_of_all(void)
{
    struct spellings spellings = spellings_new();
    for (int mnemonic = ZYDIS_MNEMONIC_INVALID + 1; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE;
         mnemonic++) {
        const char *name = ZydisMnemonicGetString(mnemonic);
        g_autofree char *stem = string_stem(name);
        bool is_string = listed(strings, stem) && strchr("bwdq", name[strlen(stem)]);
        bool is_branch = name[0] == 'j' || listed(" call ret ", name);
        struct variant variant = {
            .name = name,
            .is_string = is_string,
            .is_absolute = mnemonic == ZYDIS_MNEMONIC_MOV,
            .is_far = listed(" call jmp ret ", name),
            .lock = listed(lockable, name),
            .rep = is_string || is_branch,
            .repne = is_string || is_branch,
            .notrack = listed(" call jmp ", name),
        };
        add_variant(&spellings, &variant);
        add_every_size(&spellings, variant);
        for (unsigned i = 0; i < G_N_ELEMENTS(float_predicates) && find_predicated(name); i++)
            add_predicate(&spellings, name, i);
    }
    return spellings;
}

void spellings_clear(struct spellings *spellings)
{
    g_ptr_array_unref(spellings->usual);
    g_ptr_array_unref(spellings->others);
}
