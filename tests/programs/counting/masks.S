// The operands decide what is loaded and stored, even when a mask of zero touches nothing.
// needs: avx2
// check: => instructions=11 loads=3 stores=1 memory_instructions=4 bytes_read=80 bytes_written=16
#include "../asm.h"
FUNCTION(_start)
        xor     %eax, %eax
        mov     %rsp, %rbx
        vpxor   %ymm1, %ymm1, %ymm1
        vmaskmovps (%rbx), %ymm1, %ymm0                 // 32
        vpmaskmovd %xmm0, %xmm1, (%rbx)                 // 16
        vpgatherdd %ymm1, (%rax,%ymm2,4), %ymm0         // 8 * 4
        vgatherqps %xmm1, (%rax,%ymm2,4), %xmm0         // 4 * 4
        prefetchw (%rax)
        EXIT(0)
END(_start)
