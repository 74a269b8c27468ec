/* Translation entries, which lead from a place in a copy back to the program's state. A fragment
 * has more of them than instructions, and few are ever read, so they are kept packed. */
#ifndef DBT_CACHE_TRANSLATION_ENTRIES_H
#define DBT_CACHE_TRANSLATION_ENTRIES_H

#include "tracer/x86.h"

enum pc_kind {
    BEFORE_BYTE, /* `at` is the next instruction's place among the fragment's bytes */
    AT_EXIT,     /* the execution is over; `at` is the exit's number in the fragment */
    IN_LOOKUP,   /* the execution is over; the program goes on at r11 in the variant `at` */
};

/* What a sequence that is under way has yet to put right. */
enum pending_fixup {
    NO_FIXUP,
    CHECKING_CODE,      /* so a fault is not the program's */
    ITERATIONS_TO_COME, /* the counter holds them already */
    ITERATIONS_LEFT,    /* the same, behind the string instruction */
    RCX_FROM_SYSCALL,   /* it holds an address in the copy */
    STACK_SOILED,       /* by a paired return, with an address in the copy */
    /* A call has pushed an address in the copy. The right one is in r11, or IN_LOOKUP in the
     * context. */
    RETURN_ADDRESS_DUE,
    RSP_LOADED, /* unless nothing of the fragment has run: it may have switched stacks */
};

enum { OFFSET_BITS = 19, PC_KIND_BITS = 2, FIXUP_BITS = 3 };
/* With all that the passes can add, an instruction takes under 300 bytes of the copy. */
enum { MOST_CODE = 1 << OFFSET_BITS };
G_STATIC_ASSERT(IN_LOOKUP < 1 << PC_KIND_BITS && RSP_LOADED < 1 << FIXUP_BITS);
G_STATIC_ASSERT(GPR_COUNT <= 16); /* for translation_entry.spilled */

/* How to get the program's own state back, from one place in the copy up to the next entry. */
struct translation_entry {
    uint16_t at;
    uint16_t spilled; /* a bit per enum gpr */
    union {
        struct {
            unsigned offset : OFFSET_BITS; /* in the copy */
            unsigned pc_kind : PC_KIND_BITS;
            unsigned pending_fixup : FIXUP_BITS;
            bool verbatim : 1;      /* `at` advances as the copy does */
            bool counted : 1;       /* the block's own counter has been incremented */
            bool recording : 1;     /* record_base is that of the block's superblock */
            signed stack_words : 2; /* by which an unfinished branch has moved rsp up */
        };
        uint32_t word; /* `offset` is in its low bits */
    };
};

/* The most that an entry takes. */
enum { PACKED_ENTRY_BYTES = 3 + sizeof(struct translation_entry) };

/* Returns the size of the result. `packed` needs PACKED_ENTRY_BYTES for each entry. */
size_t translation_entries_pack(const struct translation_entry *entries, size_t count,
                                uint8_t *packed);

/* The caller frees the result. */
struct translation_entry *translation_entries_unpack(const uint8_t *packed, size_t count);

#endif
