// A repeated string instruction moves bytes by its iterations. Each function's ret reads 8 more.
// check: -f copy => instructions=5 bytes_read=1008 bytes_written=1000 loads=2 stores=1 memory_instructions=2
// check: -f fill_down => instructions=6 bytes_read=8 bytes_written=80
// check: -f compare => instructions=5 bytes_read=18 bytes_written=0
// check: -f search => instructions=5 bytes_read=12
// check: -f none => instructions=3 bytes_read=8 bytes_written=0 loads=2 stores=1
// check: -f short_count => instructions=4 bytes_written=6
// check: -f growing => instructions=42 bytes_written=220
// check: -f not_repeated => instructions=6 bytes_read=16 bytes_written=8
// check: => bytes_read=1086 bytes_written=1378
#include "../asm.h"
FUNCTION(_start)
        call    copy
        call    fill_down
        call    compare
        expect  $95, %rcx
        call    search
        expect  $-5, %rcx
        call    none
        call    short_count
        call    growing
        call    not_repeated
        EXIT(0)
END(_start)

FUNCTION(copy)
        mov     $buffer, %esi
        mov     $buffer + 2000, %edi
        mov     $1000, %ecx
        rep movsb
        ret
END(copy)

FUNCTION(fill_down)
        mov     $10, %ecx
        mov     $buffer + 800, %edi
        std
        rep stosq
        cld
        ret
END(fill_down)

FUNCTION(compare)                       // stops at the fifth pair
        mov     $one, %esi
        mov     $other, %edi
        mov     $100, %ecx
        repe cmpsb
        ret
END(compare)

FUNCTION(search)                        // stops at the fourth byte
        mov     $one, %edi
        mov     $0x64, %al
        mov     $-1, %rcx
        repne scasb
        ret
END(search)

FUNCTION(none)
        xor     %ecx, %ecx
        rep movsq
        ret
END(none)

FUNCTION(short_count)                   // with 32-bit addresses only ecx is the count
        mov     $buffer, %edi
        movabs  $0x500000003, %rcx
        addr32 rep stosw
        ret
END(short_count)

FUNCTION(growing)                       // 4 * (10 + 9 + ... + 1) bytes
        mov     $10, %edx
1:      mov     %edx, %ecx
        rep stosl
        dec     %edx
        jnz     1b
        ret
END(growing)

FUNCTION(not_repeated)
        mov     $buffer, %esi
        mov     $100, %ecx
        movsq
        rep nop
        rep bsf %ecx, %eax
        rep ret
END(not_repeated)
        .data
one:    .ascii  "abcdX"
other:  .ascii  "abcdY"
        .bss
buffer: .zero   4000
