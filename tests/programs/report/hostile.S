// build: -g
// Names and source that would act if a page took them for markup: </script><img src=x onerror=hacked()>
// Each function runs 1 + 2 * turns + 1 instructions.
.macro hostile name, turns
        .pushsection .text, 1
        .type   "\name", @function
"\name":
        mov     $\turns, %ecx
1:      dec     %ecx
        jnz     1b
        ret
        .size   "\name", . - "\name"
        .popsection
        call    "\name"
.endm

        .globl  _start
        .type   _start, @function
_start: hostile "</script><script>hacked()</script>", 50
        hostile "<img src=x onerror=hacked()>", 40
        hostile "<!--<script>", 30
        hostile "a&amp=b#c%zz+' onclick='hacked()", 20
        hostile "__proto__", 10
        hostile "(7) one;two", 5
        mov     $60, %eax       // <!--<script>
        xor     %edi, %edi      // </script><script>hacked()</script>
        syscall
        .size   _start, . - _start
