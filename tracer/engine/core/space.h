/* An address space: its threads, and what its executable mappings hold. */
#ifndef CORE_SPACE_H
#define CORE_SPACE_H

#include "call_rules.h"
#include "tracer/symbols.h"

struct address_range {
    program_address start, end;
};

#define EVERYWHERE ((struct address_range){0, PROGRAM_ADDRESS_MAX})

static inline struct address_range range_at(uint64_t start, size_t size)
{
    return (struct address_range){start, start + size};
}

static inline bool ranges_overlap(struct address_range a, struct address_range b)
{
    return a.start < b.end && b.start < a.end;
}

static inline bool range_contains(struct address_range range, program_address address)
{
    return range.start <= address && address < range.end;
}

/* An object, shared by all processes that map its file. */
struct known_object {
    struct object *object; /* the profile's */
    uint32_t profile_index;
    object_address syscall_instruction; /* where one was last found */
    bool is_program, is_interpreter;
    bool is_excluded; /* none of its instructions is counted */
};

struct code_range {
    struct address_range addresses;
    struct known_object *known;
    uint64_t bias, inode;
    bool generated, shared;
    bool is_anonymous, is_writable;
    bool moved; /* the program has put a copy of the object's text in its place */
    /* The range's bytes can only change through a system call that changes the mapping. */
    bool stable;
};

bool is_same_code(const struct code_range *a, const struct code_range *b);
/* The index of the first of these ascending struct code_range that ends after `address`. */
guint code_ranges_next(const GArray *ranges, program_address address);

struct space {
    struct engine *engine;
    const struct strategy *strategy;
    struct memory *memory;
    pid_t pid;
    bool is_forked; /* and has run no exec since */
    GPtrArray *threads;

    GArray *code; /* struct code_range, ascending */
    bool code_stale;
    struct known_object *generated;
    /* Of forced_writes.h. */
    bool watches_opens, may_force_writes;
    GArray *vacated_text; /* struct code_range: moved_text.h's */
    GHashTable *uprobes;  /* uprobes.h's */
    program_address entry, interpreter, syscall_instruction;
    unsigned lenders; /* threads whose vfork child runs in this memory, untraced */
    struct call_rules call_rules;

    GTree *patches;           /* struct patch by address */
    GTree *past_patches;      /* the latest ever made at each address, in code that is gone too */
    bool patches_stale;       /* the strategy must place them again */
    bool cannot_patch;        /* so nothing runs natively while a patch is needed */
    struct thread *exclusive; /* steps over a lifted patch, so no other may start to run */

    bool has_rseq; /* a thread has registered for restartable sequences */
    uint32_t rseq_signature;
    GTree *sections;                   /* struct critical_section by its start */
    GHashTable *searched_for_sections; /* code ranges, by their start */
    struct thread *in_section;         /* is stepped through one, so no other may run */

    /* As in struct thread. */
    struct space_scope *scope;
    void *strategy_state[STRATEGY_DEPTHS];
};

/* `parent` is NULL but for a forked child, which has its parent's code and none of our memory. */
struct space *space_new(struct engine *engine, pid_t pid, const struct space *parent,
                        GError **error);
void space_free(struct space *space);

/* Rereads the mappings if they are stale, and tells the layers of the changes. */
void space_refresh(struct space *space);
/* The same after a change of these addresses alone, which is quick if they hold generated code. */
void space_refresh_in(struct space *space, struct address_range addresses);
/* NULL if the address is not known to be executable. Valid until the next refresh. */
const struct code_range *space_find_code(const struct space *space, program_address address);
/* As space_find_code, but rereads the mappings before it gives up. */
const struct code_range *space_require_code(struct space *space, program_address address);
bool space_has_code_in(const struct space *space, struct address_range addresses);
/* Whether the strategy has mapped anything there. */
bool space_has_ours_in(const struct space *space, struct address_range addresses);
/* The program's own bytes, without our patches. Returns how many could be read. */
size_t space_read_code(const struct space *space, program_address address, void *buffer,
                       size_t size);
/* Has the strategy drop what it has made of the code at these addresses. */
void space_forget_copies(struct space *space, struct address_range addresses);
/* The same, and the patches there go too. */
void space_forget_code(struct space *space, struct address_range addresses);
/* The word at an address of the program's, or 0 if it cannot be read. */
uint64_t space_read_word(const struct space *space, program_address address);
/* For a space that is being left: warns of patches that the program has overwritten. */
void space_check_patches(struct space *space);
/* Any `syscall` in the program's memory, or 0. */
program_address space_syscall_instruction(struct space *space);

/* A tree whose keys are addresses and whose values are freed with g_free. */
GTree *address_tree_new(void);
/* The first value at or after `address`, or NULL. */
void *address_tree_next(GTree *tree, program_address address);

#endif
