// Gathers and moves whose mask is a vector. A "=>" gives an instruction's accesses.
// needs: avx2
// build: -Wl,-Tbss=0x500000,-Tdata=0x600000
#include "asm.h"

FUNCTION(_start)
        mov $0x500100, %ebx
        vmovdqu indexes, %ymm9                  // => read 0x600000 32
        vmovdqu mask, %ymm2                     // => read 0x600020 32
        vmovdqa %ymm2, %ymm10
        vgatherdps %ymm10, 4(%rbx,%ymm9,4), %ymm0 // => read 0x500104 4, read 0x5000fc 4, read 0x500120 4
        vgatherdps %ymm10, (%rbx,%ymm9,4), %ymm0
        vmovdqa %ymm2, %ymm10
        vpgatherdq %ymm10, (%rbx,%xmm9,8), %ymm0 // => read 0x500150 8, read 0x5000f0 8
        vpmovsxdq %xmm9, %ymm1
        vmovdqa %ymm2, %ymm10
        vpgatherqd %xmm10, 0x500200(,%ymm1,2), %xmm0 // => read 0x500200 4, read 0x5001fc 4
        vmaskmovps (%rbx), %ymm2, %ymm0         // => read 0x500100 4, read 0x50010c 4, read 0x50011c 4
        vpmaskmovq %ymm0, %ymm2, 8(%rbx)        // => write 0x500110 8, write 0x500120 8
        vmaskmovpd %xmm0, %xmm2, memory(%rip)   // => write 0x500008 8
        mov %rbx, %rdi
        maskmovdqu %xmm2, %xmm0                 // => write 0x500103 1, write 0x50010e 1, write 0x50010f 1
        movq mask, %mm3                         // => read 0x600020 8
        maskmovq %mm3, %mm0                     // => write 0x500103 1
        EXIT(0)
END(_start)

        .data
indexes: .long 0, 10, 1, -2, 4, 5, 6, 7
mask:   .long 0x80000000, 0, 0x7f7f7f7f, 0xffff0000, 0, 0, 0, 0x80000000
        .bss
memory: .zero 0x1000
