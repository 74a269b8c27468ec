/* Assembly with and without types and sizes, and names as other compilers decorate them. */
#define FUNCTION(name) .type name, @function; name: nop; ret; .size name, . - name

        .globl  _start, untyped
_start: call    helper
again:  jmp     again
helper: mov     $1, %eax
        ret
untyped:
        ret

        .type   sized, @function
sized:  mov     $1, %eax
inside: mov     $2, %eax
        .type   nested, @function
nested: nop
        .size   nested, . - nested
        ret
        .size   sized, . - sized
        nop                             /* nobody's */

FUNCTION(step)
FUNCTION(step.constprop.0.isra.0)
FUNCTION(step.part.1)
FUNCTION(step.lto_priv.0)
FUNCTION(step.llvm.123456)
FUNCTION(step.cold)
FUNCTION(step.part.1.cold)
FUNCTION(step._omp_fn.0)
FUNCTION(stepper)
FUNCTION(solve_)
FUNCTION(__grid_MOD_relax)
FUNCTION(MAIN__)
FUNCTION(_ZN4demo5parse17h0123456789abcdefE)
FUNCTION(_ZN4demo4scan17h0123456789abcdefE.llvm.77)
FUNCTION(_RNvCs1234_4demo4walk)
FUNCTION(_RINvCs1234_4demo4foldlEB2_)
FUNCTION(_RNvMCs1234_4demoNtB2_4Tree4grow)
FUNCTION(_Z4tunei.isra.0)
FUNCTION(_Z4tunei.cold)

        .data
datum:  .quad   0
        .section .note.GNU-stack, "", @progbits
