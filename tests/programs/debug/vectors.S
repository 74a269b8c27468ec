// Known values in a vector register, and with -DMASKS in AVX-512's registers.
#include "../asm.h"
FUNCTION(_start)
        movups  floats(%rip), %xmm3
        addps   %xmm3, %xmm3
#ifdef MASKS
        vmovups floats(%rip), %zmm20
        mov     $0xa5, %eax
        kmovw   %eax, %k2
#endif
loaded: mulps   %xmm3, %xmm3
        addps   %xmm3, %xmm3
        EXIT(0)
END(_start)

        .data
floats: .float  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
