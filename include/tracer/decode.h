/* Decodes and classifies instructions. The only module that sees Zydis.
 *
 * Instructions that differ only in their displacement and immediate values share a form, which is
 * worked out once and lives until optally exits. Not thread-safe. */
#ifndef TRACER_DECODE_H
#define TRACER_DECODE_H

#include "tracer/x86.h"

enum { INSTRUCTION_MAX_LENGTH = 15 };

/* Where control goes after an instruction. */
enum __attribute__((packed)) flow {
    FLOW_NEXT,           /* falls through, or faults (ud2, hlt) */
    FLOW_JUMP,           /* jmp rel */
    FLOW_CONDITIONAL,    /* jcc rel */
    FLOW_LOOP,           /* loop, loope, loopne, jrcxz, jecxz: the last byte is the rel8 */
    FLOW_CALL,           /* call rel */
    FLOW_INDIRECT_JUMP,  /* jmp r/m64 */
    FLOW_INDIRECT_CALL,  /* call r/m64 */
    FLOW_RETURN,         /* ret, ret imm16 */
    FLOW_TRANSACTION,    /* xbegin rel32 */
    FLOW_SYSCALL,        /* syscall */
    FLOW_LEGACY_SYSCALL, /* int $0x80, sysenter */
    FLOW_TRAP,           /* int3, int $3, int1: completes, then raises SIGTRAP */
    FLOW_FAR,            /* far jumps, calls and returns, iret, branches with 16-bit operands */
};

static inline bool is_call(enum flow flow)
{
    return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
}

enum __attribute__((packed)) encoding {
    ENCODING_LEGACY,
    ENCODING_VEX2,
    ENCODING_VEX3,
    ENCODING_XOP,
    ENCODING_EVEX
};
enum __attribute__((packed)) precision { PRECISION_NONE, PRECISION_SINGLE, PRECISION_DOUBLE };
enum __attribute__((packed)) operation {
    OPERATION_OTHER, /* min, max and reciprocals, and whatever counts no FLOPs */
    OPERATION_ADD,   /* and subtract */
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE, /* and square root */
    OPERATION_FUSED,  /* two operations a lane: FMA and dot products */
};

/* What an instruction learns of the machine, or tells it. */
enum __attribute__((packed)) query {
    QUERY_NONE,
    QUERY_CPUID,
    QUERY_XGETBV,
    QUERY_STATE, /* xsave, xrstor and their kin, whose mask is in edx:eax */
    QUERY_RDTSC,
    QUERY_RDTSCP,
    QUERY_RDPID,
    QUERY_RANDOM, /* rdrand, rdseed */
    QUERY_PAUSE,
};

/* What one completion adds to the events, by the rules of docs/counting.md. */
struct instruction_traits {
    bool loads, stores, branches;
    enum operation operation;
    enum precision precision; /* PRECISION_NONE unless it counts FLOPs */
    uint8_t flops;
    uint16_t vector_bits; /* of the FLOPs: 128, 256 or 512, and 0 if scalar */
    const char *mnemonic; /* lower case; equal strings are equal pointers, as are the last two */
    uint32_t bytes_read, bytes_written; /* per iteration if the form repeats */
    const char *isa;
    const char *category;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the members are grouped by meaning */
struct instruction_form {
    uint8_t length;
    enum flow flow;
    uint8_t condition; /* FLOW_CONDITIONAL: the opcode's low four bits */

    /* Positions in the instruction's bytes. A size of 0 means that there is none. */
    enum encoding encoding;
    uint8_t prefix_count; /* legacy and REX prefixes: where the opcode or the VEX prefix starts */
    uint8_t rex;          /* the effective REX byte, at prefix_count - 1, or 0 */
    bool has_modrm;
    uint8_t modrm_offset;
    uint8_t displacement_offset, displacement_size;
    uint8_t immediate_offset, immediate_size; /* the first immediate, or a branch's distance */

    bool rip_relative;         /* its ModRM operand, in lea and nop too */
    bool address_32;           /* has the address-size prefix */
    bool uses_fs;              /* a memory operand is fs-relative */
    bool uses_gs;              /* a gs-relative access, or it reads or writes gs or its base */
    bool repeats;              /* a string instruction with rep, repe or repne */
    bool restartable : 1;      /* a gather or scatter: can be interrupted half done */
    bool masked : 1;           /* a mask chooses its lanes, so it may do less than its traits say */
    uint8_t mask_register : 3; /* that mask's number if it is k1 to k7; else 0 */
    /* Falls through, and has no repetition, gs, short addresses, query, popf or load of rsp. */
    bool is_plain : 1;
    bool pushes_flags; /* pushf */
    bool pops_flags;   /* popf */
    bool hides_trap;   /* mov to ss */
    enum query query;
    bool may_raise_rsp; /* writes rsp or a part of it, and is no push, pushf or call */
    /* Gives rsp a value that comes from neither rsp nor rbp, as every switch of stacks does. */
    bool loads_rsp;
    /* Always overwrites OF, SF, ZF, AF and PF on Intel and AMD alike, and reads none of them. */
    bool overwrites_flags;
    bool reads_flags;   /* any of those five */
    bool may_fault;     /* false only for the plainest work on general registers, and for jumps */
    bool is_filler;     /* a nop or endbr64, as found before and at the start of a function */
    uint16_t gprs_used; /* a bit per enum gpr that it reads or writes, implicitly or to address */
    /* Those that a plain move or a zeroing sets whole, and does not read. */
    uint16_t gprs_overwritten;

    struct instruction_traits traits;
};

/* The form of the instruction at `bytes`, or NULL if it is invalid or longer than `available`. */
const struct instruction_form *decode(const uint8_t *bytes, size_t available);

/* The FLOPs of one run in the lanes that this value of its mask register leaves on. */
unsigned active_flops(const struct instruction_form *form, uint64_t mask);

/* "Zydis 4.0.0", as it was found at run time. */
const char *decoder_name(void);

/* Sign-extended values; 0 where there is none. */
int64_t instruction_displacement(const struct instruction_form *form, const uint8_t *bytes);
int64_t instruction_immediate(const struct instruction_form *form, const uint8_t *bytes);
/* Where a direct branch, call or xbegin at `address` leads; 0 for any other instruction. */
uint64_t branch_target(const struct instruction_form *form, const uint8_t *bytes, uint64_t address);

enum syntax { SYNTAX_INTEL, SYNTAX_ATT };
enum { INSTRUCTION_TEXT_SIZE = 128 };

/* Disassembles one instruction as if it stood at `address`. */
void instruction_format(const uint8_t *bytes, size_t available, uint64_t address,
                        enum syntax syntax, char text[INSTRUCTION_TEXT_SIZE]);

/* Selects instructions by mnemonic globs, in any letter case and in objdump's spellings too. */
struct mnemonic_filter;

/* Fails, naming near mnemonics, if one of the NULL-terminated globs can match nothing. */
struct mnemonic_filter *mnemonic_filter_new(const char *const *globs, GError **error);
bool mnemonic_filter_matches(const struct mnemonic_filter *filter,
                             const struct instruction_form *form);
void mnemonic_filter_free(struct mnemonic_filter *filter);

#endif
