// Marks need not pair up or share a frame, and their bytes inside another instruction are no mark.
// check: --marks => calls=6 instructions=12 mnemonic:imul=10 mnemonic:nop=0
// check: --marks --skip 1 --calls 2 => calls=2 instructions=4
// check: => mnemonic:imul=13 mnemonic:nop=14
#include "../asm.h"
#define START .byte 0x0f, 0x1f, 0x84, 0x00, 0x4f, 0x50, 0x54, 0x31
#define STOP .byte 0x0f, 0x1f, 0x84, 0x00, 0x4f, 0x50, 0x54, 0x30
FUNCTION(_start)
        STOP                            // none is open
        .byte   0x48, 0xb8              // movabs $START, %rax
        START
        mov     %rax, %rbx
        imul    %eax, %eax
        mov     $0x31, %ecx
        shr     $56, %rbx
        expect  %rcx, %rbx

        mov     $4, %ecx
1:      START
        imul    %eax, %eax
        imul    %eax, %eax
        STOP
        loop    1b
        imul    %eax, %eax

        START                           // empty
        STOP

        call    opens
        imul    %eax, %eax
        START                           // one is open
        call    closes
        imul    %eax, %eax
        EXIT(0)
END(_start)

opens:  START
        imul    %eax, %eax
        ret
closes: STOP
        ret
