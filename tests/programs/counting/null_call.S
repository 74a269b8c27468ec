// A call to nowhere completes; it is the next fetch that faults.
// status: 139
// check: => instructions=2 mnemonic:call=1 stores=1
#include "../asm.h"
FUNCTION(_start)
        xor     %eax, %eax
        call    *%rax
END(_start)
