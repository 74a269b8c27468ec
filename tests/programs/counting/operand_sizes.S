// Bytes read and written, by explicit and hidden operands.
// check: => instructions=20 loads=11 stores=9 memory_instructions=16 bytes_read=79 bytes_written=63
#include "../asm.h"
FUNCTION(_start)                        // read, written
        mov     $cell, %ebx
        movzbl  (%rbx), %eax            // 1, 0
        incw    (%rbx)                  // 2, 2
        cmovnz  (%rbx), %eax            // 4, 0
        setz    (%rbx)                  // 0, 1
        xchg    %rax, (%rbx)            // 8, 8
        lock cmpxchg16b (%rbx)          // 16, 16
        pushw   $1                      // 0, 2
        popw    (%rbx)                  // 2, 2
        pushf                           // 0, 8
        popf                            // 8, 0
        enter   $0, $0                  // 0, 8
        leave                           // 8, 0
        fldt    cell                    // 10, 0
        movss   cell, %xmm0             // 4, 0
        addps   cell, %xmm0             // 16, 0
        movntps %xmm0, cell             // 0, 16
        EXIT(0)
END(_start)
        .bss
        .balign 16
cell:   .zero   16
