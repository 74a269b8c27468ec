// Floating-point operations by lane.
// needs: avx2 fma
// check: -f single => flops_sp=79 flops_dp=0
// check: -f double => flops_sp=0 flops_dp=27
// check: -f neither => instructions=12 flops_sp=0 flops_dp=0
#include "../asm.h"
FUNCTION(_start)
        call    single
        call    double
        call    neither
        EXIT(0)
END(_start)

FUNCTION(single)
        addss   %xmm1, %xmm0                    // 1
        mulps   %xmm1, %xmm0                    // 4
        vsubps  %ymm1, %ymm2, %ymm0             // 8
        vdivps  -64(%rsp), %ymm2, %ymm0         // 8
        minps   %xmm1, %xmm0                    // 4
        vmaxss  %xmm1, %xmm2, %xmm0             // 1
        vsqrtps %ymm1, %ymm0                    // 8
        rcpps   %xmm1, %xmm0                    // 4
        rsqrtss %xmm1, %xmm0                    // 1
        haddps  %xmm1, %xmm0                    // 4
        vaddsubps %ymm1, %ymm2, %ymm0           // 8
        dpps    $0xff, %xmm1, %xmm0             // 8
        vfnmsub132ps %ymm1, %ymm2, %ymm0        // 16
        vfmadd213ss %xmm1, %xmm2, %xmm0         // 2
        vfmsub231ss %xmm1, %xmm2, %xmm0         // 2
        ret
END(single)

FUNCTION(double)
        sqrtsd  %xmm1, %xmm0                    // 1
        divpd   %xmm1, %xmm0                    // 2
        vmulpd  %ymm1, %ymm2, %ymm0             // 4
        vhsubpd %ymm1, %ymm2, %ymm0             // 4
        dppd    $0x33, %xmm1, %xmm0             // 4
        vfmaddsub231pd %ymm1, %ymm2, %ymm0      // 8
        vfmadd231pd %xmm1, %xmm2, %xmm0         // 4
        ret
END(double)

FUNCTION(neither)
        cmpltps %xmm1, %xmm0
        ucomisd %xmm1, %xmm0
        cvtps2pd %xmm1, %xmm0
        roundps $0, %xmm1, %xmm0
        xorps   %xmm1, %xmm0
        paddd   %xmm1, %xmm0
        pmaxsd  %xmm1, %xmm0
        pmaddwd %xmm1, %xmm0
        fld1
        fadd    %st, %st
        fsqrt
        ret
END(neither)
