// A rep that never completes is not counted.
// status: 139
// check: => instructions=7 stores=0
#include "../asm.h"
FUNCTION(_start)
        sys     __NR_mprotect, $pages+PAGE, $PAGE, $PROT_NONE
        mov     $pages, %edi
        mov     $2 * PAGE, %ecx
        rep stosb
        EXIT(0)
END(_start)
        .bss
        .balign PAGE
pages:  .zero   2 * PAGE
