// Every kind of address that is not made of lanes. A "=>" gives an instruction's accesses.
// build: -Wl,-Tbss=0x500000
#include "asm.h"
ARCH_SET_GS = 0x1001; ARCH_SET_FS = 0x1002

FUNCTION(_start)
        mov $0x508000, %esp
        mov $0x500100, %ebx
        mov $3, %ecx
        mov (%rbx), %al                 // => read 0x500100 1
        mov %ax, -2(%rbx)               // => write 0x5000fe 2
        add %eax, 0x1000(%rbx,%rcx,4)   // => read 0x50110c 4, write 0x50110c 4
        mov 0x500000(,%rcx,8), %rax     // => read 0x500018 8
        mov memory+16(%rip), %rax       // => read 0x500010 8
        movl $1, memory+24(%rip)        // => write 0x500018 4
        movabs 0x500020, %eax           // => read 0x500020 4
        movups (%rbx), %xmm0            // => read 0x500100 16
        fldt (%rbx)                     // => read 0x500100 10
        fxsave (%rbx)                   // => write 0x500100 512
        lock cmpxchg16b 0x400(%rbx)     // => read 0x500500 16, write 0x500500 16
        lea 8(%rbx), %rax
        nopl (%rbx)
        prefetcht0 (%rbx)

        // A register that changes between two accesses, in ways that are easy to miss.
        mov %rbx, (%rbx)                // => write 0x500100 8
        mov $0x80, %bl
        mov %rbx, (%rbx)                // => write 0x500180 8
        mov -0x80(%rbx), %rbx           // => read 0x500100 8
        mov (%rbx), %rax                // => read 0x500100 8
        xchg %rax, %rcx
        mov (%rcx), %rax                // => read 0x500100 8
        mov 8(%rax), %edx               // => read 0x500108 4
        mov $2, %edx
        mul %rdx
        mov -0x500000(%rax), %edx       // => read 0x500200 4

        // The stack.
        push %rbx                       // => write 0x507ff8 8
        pushw $1                        // => write 0x507ff6 2
        popw %ax                        // => read 0x507ff6 2
        push (%rsp)                     // => read 0x507ff8 8, write 0x507ff0 8
        pop 8(%rsp)                     // => read 0x507ff0 8, write 0x508000 8
        mov (%rsp), %rax                // => read 0x507ff8 8
        pop %rsp                        // => read 0x507ff8 8
        push %rax                       // => write 0x5000f8 8
        mov $0x508000, %esp
        pushf                           // => write 0x507ff8 8
        popf                            // => read 0x507ff8 8
        mov $0x507000, %ebp
        enter $16, $3                   // => write 0x507ff8 8, read 0x506ff8 8, write 0x507ff0 8, read 0x506ff0 8, write 0x507fe8 8, write 0x507fe0 8
        leave                           // => read 0x507ff8 8
        movq $1f, (%rbx)                // => write 0x500100 8
        call *(%rbx)                    // => read 0x500100 8, write 0x507ff8 8
        jmp 2f
1:      ret $8                          // => read 0x507ff8 8
2:      movq $3f, (%rbx)                // => write 0x500100 8
        jmp *(%rbx)                     // => read 0x500100 8

        // Segments and 32-bit addresses.
3:      sys __NR_arch_prctl, $ARCH_SET_FS, $0x502000
        mov $8, %ecx
        mov %fs:0x28, %rax              // => read 0x502028 8
        mov %fs:-8(%rcx,%rcx,2), %eax   // => read 0x502010 4
        mov (%rbx), %eax                // => read 0x500100 4
        movabs $0x100500200, %rdx
        mov 4(%edx), %eax               // => read 0x500204 4
        mov $-16, %eax
        mov 0x500020(%eax), %eax        // => read 0x500010 4
        mov %fs:-4(%ecx), %eax          // => read 0x502004 4
        sys __NR_arch_prctl, $ARCH_SET_FS, $0x503000
        mov %fs:0x28, %rax              // => read 0x503028 8

        // Addresses that the operand does not spell out.
        mov $0x1ff, %eax
        xlat                            // => read 0x5001ff 1
        mov $130, %eax
        bt %rax, (%rbx)                 // => read 0x500110 8
        btl $63, (%rbx)                 // => read 0x500100 4
        mov $-33, %eax
        bts %eax, (%rbx)                // => read 0x5000f8 4, write 0x5000f8 4

        // Strings.
        mov $0x504000, %esi
        mov $0x505000, %edi
        movsq                           // => read 0x504000 8, write 0x505000 8
        cmpsb                           // => read 0x504008 1, read 0x505008 1
        scasb                           // => read 0x505009 1
        lodsb                           // => read 0x504009 1
        stosw                           // => write 0x50500a 2
        mov $2, %ecx
        rep movsl                       // => read 0x50400a 4, write 0x50500c 4, read 0x50400e 4, write 0x505010 4
        rep stosb
        mov $6, %ecx
        std
        rep stosb                       // => write 0x505014 1, write 0x505013 1, write 0x505012 1, write 0x505011 1, write 0x505010 1, write 0x50500f 1
        cld
        mov $0x506000, %edi
        movb $7, 2(%rdi)                // => write 0x506002 1
        mov $7, %al
        mov $-1, %rcx
        repne scasb                     // => read 0x506000 1, read 0x506001 1, read 0x506002 1
        xor %esi, %esi
        mov $1, %ecx
        rep movsb %fs:(%rsi), (%rdi)    // => read 0x503000 1, write 0x506003 1

        sys __NR_arch_prctl, $ARCH_SET_GS, $0x504000
        mov %gs:8, %rax                 // => read 0x504008 8
        EXIT(0)
END(_start)

        .bss
memory: .zero 0x9000
