/* Picks the vector, mask and x87 registers out of an XSAVE area. */
#include "tracer/process.h"

#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { XSAVE_LEAF = 0xd, X87_TOP_SHIFT = 11 };
/* The components that matter here all end before this. */
enum { AREA_BYTES = 4096 };
/* The kernel notes which components are enabled in bytes that the hardware leaves to software. */
enum { ENABLED_OFFSET = 464 };
enum component { YMM_HIGH = 2, MASKS = 5, ZMM_HIGH, ZMM_16_TO_31, COMPONENT_COUNT };

struct area {
    uint8_t bytes[AREA_BYTES];
    size_t size;
    uint64_t enabled;
};

/* NULL if the processor does not have it. */
static const uint8_t *find_component(const struct area *area, enum component component)
{
    /* A virtual machine traps cpuid, so each is asked for once. */
    static unsigned sizes[COMPONENT_COUNT], offsets[COMPONENT_COUNT];
    unsigned unused = 0;
    if (!(area->enabled >> component & 1))
        return NULL;
    if (!sizes[component])
        __cpuid_count(XSAVE_LEAF, component, sizes[component], offsets[component], unused, unused);
    return offsets[component] + sizes[component] <= area->size ? area->bytes + offsets[component]
                                                               : NULL;
}

/* Copies the same slice of sixteen registers. */
static void spread(struct vector_registers *registers, const void *packed, unsigned first,
                   unsigned from_byte, unsigned to_byte)
{
    if (!packed)
        return;
    size_t width = to_byte - from_byte;
    for (unsigned i = 0; i < 16; i++)
        memcpy(registers->vectors[first + i] + from_byte, (const uint8_t *)packed + i * width,
               width);
    registers->count = first + 16;
    registers->bytes = to_byte;
}

bool tracee_get_vector_registers(const struct tracee *tracee, struct vector_registers *registers)
{
    struct area area;
    struct iovec wanted = {area.bytes, sizeof area.bytes};
    struct user_fpregs_struct legacy;
    if (ptrace(PTRACE_GETREGSET, tracee->tid, NT_X86_XSTATE, &wanted) != 0 ||
        wanted.iov_len < sizeof legacy)
        return false;
    area.size = wanted.iov_len;
    memcpy(&legacy, area.bytes, sizeof legacy);
    memcpy(&area.enabled, area.bytes + ENABLED_OFFSET, sizeof area.enabled);

    *registers = (struct vector_registers){.mxcsr = legacy.mxcsr,
                                           .x87_top = legacy.swd >> X87_TOP_SHIFT & 7};
    memcpy(registers->x87, legacy.st_space, sizeof registers->x87);
    spread(registers, legacy.xmm_space, 0, 0, 16);
    spread(registers, find_component(&area, YMM_HIGH), 0, 16, 32);
    spread(registers, find_component(&area, ZMM_HIGH), 0, 32, 64);
    spread(registers, find_component(&area, ZMM_16_TO_31), 16, 0, 64);
    const uint8_t *masks = find_component(&area, MASKS);
    if (masks) {
        memcpy(registers->masks, masks, sizeof registers->masks);
        registers->mask_count = G_N_ELEMENTS(registers->masks);
    }
    return true;
}
