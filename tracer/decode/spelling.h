/* The names under which users know an instruction: Zydis's, objdump's and the assembler's. */
#ifndef DECODE_SPELLING_H
#define DECODE_SPELLING_H

#include "instruction.h"

struct spellings {
    GPtrArray *usual;  /* Zydis's name, and those that objdump prints instead */
    GPtrArray *others; /* synonyms, and names with a size suffix or a prefix */
};

/* Those of one instruction, and those that any instruction can have. */
struct spellings spellings_of(const struct instruction *instruction);
struct spellings spellings_of_all(void);
void spellings_clear(struct spellings *spellings);

/* Whether objdump folds the immediate into the name, as in cmpltps. */
bool is_spelt_by_immediate(ZydisMnemonic mnemonic);

#endif
