// 512-bit arithmetic as Intel's counters see it: 1 + 2 in single precision, and 2 + 2 in double.
#include "../asm.h"
FUNCTION(_start)
        vaddps  %zmm1, %zmm2, %zmm0
        vfmadd231ps %zmm1, %zmm2, %zmm0
        vfmadd231pd %zmm1, %zmm2, %zmm0
        vfmadd231pd %zmm1, %zmm2, %zmm0{%k1}
        EXIT(0)
END(_start)
