// A 32-bit program that exits with 5.
// build: -m32
        .globl  _start
_start: mov     $1, %eax
        mov     $5, %ebx
        int     $0x80
