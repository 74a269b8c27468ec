// AVX-512's masks. A "=>" gives an instruction's accesses.
// needs: avx512f avx512bw avx512vl
// build: -Wl,-Tbss=0x500000,-Tdata=0x600000
#include "asm.h"

FUNCTION(_start)
        mov $0x500100, %ebx
        movabs $0x8000000000008003, %rax
        kmovq %rax, %k1
        vmovdqu8 64(%rbx), %zmm0{%k1}           // => read 0x500140 1, read 0x500141 1, read 0x50014f 1, read 0x50017f 1
        vmovdqu32 %ymm16, (%rbx){%k1}           // => write 0x500100 4, write 0x500104 4
        vmovdqu32 %zmm0, -64(%rbx)              // => write 0x5000c0 64
        vaddps 4(%rbx){1to16}, %zmm0, %zmm0{%k1} // => read 0x500104 4
        vpermd (%rbx), %zmm0, %zmm0{%k1}        // => read 0x500100 64
        vpcompressd %zmm0, 4(%rbx){%k1}         // => write 0x500104 4, write 0x500108 4, write 0x50010c 4
        vmovdqu32 indexes, %zmm17               // => read 0x600000 64
        vmovdqa32 %zmm17, %zmm3
        kmovq %k1, %k2
        vpscatterdd %zmm0, 8(%rbx,%zmm17,4){%k2} // => write 0x500108 4, write 0x500104 4, write 0x500144 4
        kmovq %k1, %k2
        vgatherdps (%rbx,%zmm3,8), %zmm0{%k2}   // => read 0x500100 4, read 0x5000f8 4, read 0x500178 4
        EXIT(0)
END(_start)

        .data
indexes: .long 0, -1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .bss
memory: .zero 0x1000
