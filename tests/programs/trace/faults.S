// Instructions that fault half way, and complete once a handler has opened the page. Each is one
// line with all of its accesses. A "=>" gives them, but for those of the handler.
// needs: avx2
// build: -Wl,-Tbss=0x500000,-Tdata=0x600000
#include "asm.h"
#define CLOSE_PAGE sys __NR_mprotect, $0x501000, $PAGE, $PROT_NONE

        .data
indexes: .long 0, 1, 2, -1
        .text
FUNCTION(_start)
        handle SIGSEGV, open_page
        mov $0x500ff8, %ebx

        CLOSE_PAGE
        mov (%rbx), %rax                // => read 0x500ff8 8
        lea 8(%rbx), %rdx
        add %rax, (%rdx)                // => read 0x501000 8, write 0x501000 8
        mov %rax, -8(%rbx)              // => write 0x500ff0 8

        CLOSE_PAGE
        mov $0x500fe8, %edi
        mov $6, %ecx
        rep stosq                       // => write 0x500fe8 8, write 0x500ff0 8, write 0x500ff8 8, write 0x501000 8, write 0x501008 8, write 0x501010 8

        CLOSE_PAGE
        vmovdqu indexes, %xmm1          // => read 0x600000 16
        vpcmpeqd %xmm2, %xmm2, %xmm2
        vgatherdps %xmm2, (%rbx,%xmm1,4), %xmm0 // => read 0x500ff8 4, read 0x500ffc 4, read 0x501000 4, read 0x500ff4 4

        CLOSE_PAGE
        mov $0x501000, %ebp
        mov %rax, (%rbx)                // => write 0x500ff8 8
        mov (%rbp), %rax                // => read 0x501000 8
        EXIT(0)
END(_start)

FUNCTION(open_page)
        sys __NR_mprotect, $0x501000, $PAGE, $PROT_RW
        ret
END(open_page)

        .bss
        .zero 2 * PAGE
